package stream

import (
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

const (
	// spliceSize is the largest pipe that Linux gives without privileges, by default.
	spliceSize = 1 << 20
	// spliceKeep is how long an unused pipe is kept, within a factor of two. It
	// takes two descriptors, and a share of the kernel's limit on pipe memory.
	spliceKeep = 250 * time.Millisecond
)

// A splice is a pump's way through the kernel, between two TCP connections.
type splice struct {
	dst, src    rawSocket
	fill, empty func(fd int) error // made once; they set moved
	pipe        [2]int
	held, moved int
	cleanup     runtime.Cleanup
	used        bool // since the timer was set
	timer       core.Timer
}

// A rawSocket is what a netio.Conn's SyscallConn gives.
type rawSocket interface {
	Try(cx *core.Context, i core.Interest, op func(fd int) error) error
}

// spliceable returns nil for a wrapper too, which may want to see the bytes.
func spliceable(c Conn) rawSocket {
	if _, ok := c.(*netio.Conn); !ok {
		return nil
	}
	raw, _ := rawTCP(c).(rawSocket)
	return raw
}

// newSplice returns nil if the bytes have to be copied.
func newSplice(dst, src Conn) *splice {
	s := &splice{dst: spliceable(dst), src: spliceable(src), used: true}
	if s.dst == nil || s.src == nil || syscall.Pipe2(s.pipe[:], syscall.O_CLOEXEC|syscall.O_NONBLOCK) != nil {
		return nil
	}
	if _, err := unix.FcntlInt(uintptr(s.pipe[0]), unix.F_SETPIPE_SZ, spliceSize); err != nil {
		closePipe(s.pipe) // a small one is slower than copying
		return nil
	}
	s.cleanup = runtime.AddCleanup(s, closePipe, s.pipe)
	s.fill = func(fd int) error {
		if err := s.move(fd, s.pipe[1], spliceSize); err != syscall.EAGAIN {
			return err
		}
		return nil
	}
	s.empty = func(fd int) error { return s.move(s.pipe[0], fd, s.held) }
	return s
}

func (s *splice) move(from, to, most int) error {
	n, _, errno := syscall.RawSyscall6(unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), 0, uintptr(most), unix.SPLICE_F_NONBLOCK)
	if errno != 0 {
		return errno
	}
	s.moved = int(n)
	return nil
}

func (s *splice) holds() bool { return s != nil && s.held > 0 }

// pollRead fills the pipe. A count of zero calls for an ordinary read: splice
// cannot tell the end of the stream, or an empty socket, from urgent data.
func (s *splice) pollRead(cx *core.Context) (int, error) {
	s.moved = 0
	err := s.src.Try(cx, core.Readable, s.fill)
	s.held += s.moved
	return s.moved, err
}

func (s *splice) pollWrite(cx *core.Context) (int, error) {
	s.moved, s.used = 0, true
	err := s.dst.Try(cx, core.Writable, s.empty)
	s.held -= s.moved
	return s.moved, err
}

// stale reports whether the pipe has gone unused; if not, cx is woken to ask again.
func (s *splice) stale(cx *core.Context) bool {
	for rang(cx, &s.timer) {
		if !s.used {
			return true
		}
		s.used = false
		s.timer.Reset(spliceKeep)
	}
	return false
}

func (s *splice) close() {
	s.timer.Cancel()
	s.cleanup.Stop()
	closePipe(s.pipe)
}

func closePipe(pipe [2]int) {
	_, _ = syscall.Close(pipe[0]), syscall.Close(pipe[1]) // a pipe has no error to report
}
