//go:build unix

package core

import (
	"os"
	"runtime"
	"syscall"
)

// A breather lets goroutines run. Gosched is not enough: Go looks at the
// network only when nothing is runnable. So it parks on a pipe that it has just
// written to, and comes back along with whatever else the network has woken.
type breather struct {
	r, w    *os.File
	raw     syscall.RawConn
	step    func(fd uintptr) bool
	written bool
	buf     [1]byte
}

func (b *breather) breathe() {
	if b.r == nil && b.open() != nil || b.raw.Read(b.step) != nil {
		runtime.Gosched() // out of descriptors
	}
}

func (b *breather) open() (err error) {
	if b.r, b.w, err = os.Pipe(); err != nil {
		return err
	}
	b.step = func(fd uintptr) bool {
		if b.written {
			_, err := syscall.Read(int(fd), b.buf[:])
			b.written = err != nil
			return true
		}
		_, err := b.w.Write(b.buf[:])
		b.written = err == nil
		return !b.written
	}
	b.raw, err = b.r.SyscallConn()
	return err
}

func (b *breather) close() {
	if b.r != nil {
		_, _ = b.r.Close(), b.w.Close() // nothing in the pipe matters
	}
	*b = breather{}
}
