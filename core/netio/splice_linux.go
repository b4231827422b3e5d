package netio

import (
	"errors"
	"io"
	"net"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
)

// spliceSize is the largest pipe that Linux gives without privileges, by default.
const spliceSize = 1 << 20

type splice struct {
	dst, src *Conn
	pipe     [2]int
	cleanup  runtime.Cleanup
}

// NewSplice returns nil unless both ends are a TCP [*Conn] and a large pipe is to
// be had. A wrapper does not count, since it may want to see the bytes.
func NewSplice(dst, src io.Closer) Splice {
	s := &splice{dst: tcpConn(dst), src: tcpConn(src)}
	if s.dst == nil || s.src == nil || syscall.Pipe2(s.pipe[:], syscall.O_CLOEXEC|syscall.O_NONBLOCK) != nil {
		return nil
	}
	if _, err := unix.FcntlInt(uintptr(s.pipe[0]), unix.F_SETPIPE_SZ, spliceSize); err != nil {
		closePipe(s.pipe) // a small one is slower than copying
		return nil
	}
	s.cleanup = runtime.AddCleanup(s, closePipe, s.pipe)
	return s
}

func tcpConn(v io.Closer) *Conn {
	if c, ok := v.(*Conn); ok {
		if _, tcp := c.info.local.(*net.TCPAddr); tcp {
			return c
		}
	}
	return nil
}

func (s *splice) PollRead(cx *core.Context) (n int, err error) {
	if err = s.src.enter(cx); err == nil {
		err = s.src.try(cx, core.Readable, func(fd int) (err error) {
			if n, err = s.src.splice(fd, fd, s.pipe[1]); err == syscall.EAGAIN {
				return nil
			}
			return err
		})
	}
	if refused(err) {
		return 0, errors.ErrUnsupported
	}
	return n, s.src.readResult(err)
}

func (s *splice) PollWrite(cx *core.Context) (n int, err error) {
	if err := s.dst.PollFlush(cx); err != nil {
		return 0, err
	}
	s.dst.set(wrote)
	err = s.dst.try(cx, core.Writable, func(fd int) (err error) {
		n, err = s.dst.splice(fd, s.pipe[0], fd)
		return err
	})
	if refused(err) {
		return 0, errors.ErrUnsupported
	}
	s.dst.sent.Add(uint32(n))
	return n, s.dst.writeFailed(cx, err)
}

// refused reports whether err is about splice, as from a sandbox or a kind of socket
// that lacks it, and not about the connection.
func refused(err error) bool {
	return err == syscall.EINVAL || err == syscall.ENOSYS || err == syscall.EPERM || err == syscall.EOPNOTSUPP
}

func (s *splice) Drain(p []byte) error {
	for len(p) > 0 { // the pipe's other end is open, so a read never gives 0
		n, err := syscall.Read(s.pipe[0], p)
		if err != nil && err != syscall.EINTR {
			return named("read", err)
		}
		p = p[max(n, 0):]
	}
	return nil
}

// splice moves bytes between c's descriptor fd and a pipe. SPLICE_F_NONBLOCK
// covers only the pipe; the socket goes by its own O_NONBLOCK.
func (c *Conn) splice(fd, from, to int) (int, error) {
	if c.mayBeShared() {
		return c.nonblocking(fd, func() (int, error) {
			n, err := unix.Splice(from, nil, to, nil, spliceSize, unix.SPLICE_F_NONBLOCK)
			return max(int(n), 0), err
		})
	}
	n, _, errno := syscall.RawSyscall6(unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), 0, spliceSize, unix.SPLICE_F_NONBLOCK)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func (s *splice) Close() {
	s.cleanup.Stop()
	closePipe(s.pipe)
}

func closePipe(pipe [2]int) {
	_, _ = syscall.Close(pipe[0]), syscall.Close(pipe[1]) // a pipe has no error to report
}
