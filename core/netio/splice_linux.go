package netio

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
)

// spliceSize is the largest pipe that Linux gives without privileges, by default.
const spliceSize = 1 << 20

// A Splicer moves bytes from one TCP connection to another through a pipe, so
// that they stay in the kernel. Package stream copies with it; programs rarely
// need it. It is for one task at a time.
type Splicer struct {
	dst, src *Conn
	pipe     [2]int
	held     int
	cleanup  runtime.Cleanup
}

// NewSplicer gives errors.ErrUnsupported unless both connections are TCP.
func NewSplicer(dst, src *Conn) (*Splicer, error) {
	if !dst.info.shortReads || !src.info.shortReads {
		return nil, errors.ErrUnsupported
	}
	s := &Splicer{dst: dst, src: src}
	if err := syscall.Pipe2(s.pipe[:], syscall.O_CLOEXEC|syscall.O_NONBLOCK); err != nil {
		return nil, os.NewSyscallError("pipe2", err)
	}
	if _, err := unix.FcntlInt(uintptr(s.pipe[0]), unix.F_SETPIPE_SZ, spliceSize); err != nil {
		closePipe(s.pipe) // a small one is slower than copying
		return nil, os.NewSyscallError("fcntl", err)
	}
	s.cleanup = runtime.AddCleanup(s, closePipe, s.pipe)
	return s, nil
}

// Len returns how many bytes are in the pipe.
func (s *Splicer) Len() int { return s.held }

// PollRead fills the pipe from the source. After a count of zero, call the
// source's own PollRead: splice cannot tell the end of the stream, or an empty
// socket, from urgent data.
func (s *Splicer) PollRead(cx *core.Context) (n int, err error) {
	err = s.src.try(cx, core.Readable, func(fd int) (err error) {
		if n, err = s.splice(fd, s.pipe[1], spliceSize); err == syscall.EAGAIN {
			return nil
		}
		return err
	})
	s.held += n
	return n, s.src.wrap("read", err)
}

// PollWrite gives the destination as much from the pipe as it takes.
func (s *Splicer) PollWrite(cx *core.Context) (n int, err error) {
	err = s.dst.try(cx, core.Writable, func(fd int) (err error) {
		n, err = s.splice(s.pipe[0], fd, s.held)
		return err
	})
	s.held -= n
	return n, s.dst.wrap("write", err)
}

func (s *Splicer) splice(from, to, most int) (int, error) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), 0, uintptr(most), unix.SPLICE_F_NONBLOCK)
	runtime.KeepAlive(s)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// Close releases the pipe, with any bytes in it, and leaves the connections open.
func (s *Splicer) Close() error {
	if s.pipe[0] < 0 {
		return os.ErrClosed
	}
	s.cleanup.Stop()
	closePipe(s.pipe)
	s.pipe, s.held = [2]int{-1, -1}, 0
	return nil
}

func closePipe(pipe [2]int) {
	_ = syscall.Close(pipe[0]) // a pipe has no error to report
	_ = syscall.Close(pipe[1])
}
