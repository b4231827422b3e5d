package netio_test

import (
	"io"
	"net"
	"net/netip"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

// makeBlocking does what the holder of a duplicate can.
func makeBlocking(t *testing.T, c syscall.Conn) {
	raw, err := c.SyscallConn()
	must(t, err)
	must(t, raw.Control(func(fd uintptr) { must(t, syscall.SetNonblock(int(fd), false)) }))
}

func isBlocking(t *testing.T, fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	must(t, err)
	return flags&unix.O_NONBLOCK == 0
}

func adoptDuplicate(t *testing.T, fd int) *netio.Conn {
	dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	must(t, err)
	c, err := netio.AdoptFD(dup, "duplicate")
	must(t, err)
	t.Cleanup(func() { _ = c.Abort() })
	return c
}

// pending checks that f has to wait, and does not block its executor.
func pending[T any](t *testing.T, co *core.Co, f core.Future[T]) {
	t.Helper()
	settle(co) // for a new budget
	_, err := f.Poll(co.Context())
	assert.Equal(t, core.ErrPending, err)
}

// blockingFiles returns a descriptor of each kind that AdoptFD tells apart.
func blockingFiles(t *testing.T) map[string]int {
	var pipe [2]int
	must(t, syscall.Pipe2(pipe[:], syscall.O_CLOEXEC))
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	t.Cleanup(func() {
		for _, fd := range append(pipe[:], sockets[:]...) {
			must(t, syscall.Close(fd))
		}
	})
	master, _ := openTerminal(t)
	_, tty := openTerminal(t)
	return map[string]int{"pipe": pipe[0], "socket": sockets[0], "terminal": int(tty.Fd()), "master": int(master.Fd())}
}

func TestAdoptedDuplicatesNeverBlockAndGetTheirModeBack(t *testing.T) {
	testkit.NoLeaks(t)
	for kind, fd := range blockingFiles(t) {
		for first := range 2 {
			conns := [2]*netio.Conn{adoptDuplicate(t, fd), adoptDuplicate(t, fd)}
			assert.Equal(t, kind == "pipe" || kind == "terminal", isBlocking(t, fd), kind)
			run(t, func(co *core.Co) {
				must(t, conns[first].Close())
				pending(t, co, conns[1-first].Read(make([]byte, 1)))
				must(t, conns[1-first].Close())
			})
			assert.True(t, isBlocking(t, fd), kind)
		}
		c := adoptDuplicate(t, fd)
		makeBlocking(t, c)
		run(t, func(co *core.Co) { pending(t, co, c.Read(make([]byte, 1))) })
	}
}

func TestAdoptedNamedPipeReportsAnEarlierEnd(t *testing.T) {
	path := socketPath(t)
	must(t, unix.Mkfifo(path, 0o600))
	r, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	must(t, err)
	must(t, os.WriteFile(path, nil, 0))
	c, err := netio.AdoptFile(r)
	must(t, err)
	must(t, keep(t, c).SetDeadline(time.Now().Add(5*time.Second)))
	run(t, func(co *core.Co) {
		_, err := c.Readable().Poll(co.Context())
		must(t, err)
		assert.Equal(t, io.EOF, core.Do(co, c.Read(make([]byte, 1))))
	})
}

func TestWritesInBlockingModeWait(t *testing.T) {
	p := make([]byte, tooMuch)
	for _, vectored := range []bool{false, true} {
		socket, _ := pair(t)
		r, pipe, err := netio.Pipe()
		must(t, err)
		keep(t, r)
		for _, c := range []*netio.Conn{socket, pipe} {
			makeBlocking(t, c)
			run(t, func(co *core.Co) {
				if vectored {
					must(t, c.TryWrite(co.Context(), p[:1]))
					pending(t, co, c.WriteVectored([][]byte{p[:999], p, p}))
				} else {
					assert.Less(t, await(t, co, c.WriteSome(p)), len(p))
				}
				must(t, c.Abort())
			})
		}
	}
}

func TestSocketsInBlockingModeWait(t *testing.T) {
	c, _ := pair(t)
	ln := listen(t, "tcp", "127.0.0.1:0")
	gram, err := netio.ListenUnixgram(socketPath(t))
	must(t, err)
	for _, s := range []syscall.Conn{c, ln, keep(t, gram)} {
		makeBlocking(t, s)
	}
	p := make([]byte, 1)
	run(t, func(co *core.Co) {
		pending(t, co, c.Read(p))
		pending(t, co, ln.Accept())
		pending(t, co, gram.Recv(p))

		// A batch takes what has come, and does not wait for the rest.
		udp := listenUDP(t, "udp", "127.0.0.1:0")
		makeBlocking(t, udp)
		pending(t, co, udp.Recv(p))
		await(t, co, udp.SendTo(p, udp.LocalAddr().(*net.UDPAddr).AddrPort()))
		assert.Equal(t, 1, await(t, co, udp.RecvBatch(make([]netio.Message[netip.AddrPort], 2))))
	})
}

func TestSharedListenerIsNonblockingForEachAccept(t *testing.T) {
	ln := listen(t, "tcp", "127.0.0.1:0")
	f, err := ln.File()
	must(t, err)
	fd := int(keep(t, f).Fd())
	must(t, syscall.SetNonblock(fd, false))
	peer, err := net.Dial("tcp", ln.Addr().String())
	must(t, err)
	run(t, func(co *core.Co) {
		assert.Equal(t, keep(t, peer).LocalAddr().String(), keep(t, await(t, co, ln.Accept())).RemoteAddr().String())
	})
	assert.False(t, isBlocking(t, fd))
}

func TestConnectInBlockingModeWaits(t *testing.T) {
	ln := listen(t, "unix", socketPath(t))
	raw, err := ln.SyscallConn()
	must(t, err)
	must(t, raw.Control(func(fd uintptr) { must(t, syscall.Listen(int(fd), 0)) }))
	d := netio.Dialer{Control: func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) { must(t, syscall.SetNonblock(int(fd), false)) })
	}}
	run(t, func(co *core.Co) {
		keep(t, await(t, co, d.Dial("unix", ln.Addr().String())))
		assert.ErrorIs(t, core.Do(co, d.Dial("unix", ln.Addr().String())), syscall.EAGAIN)
	})
}

func TestSpliceInBlockingModeWaits(t *testing.T) {
	src, feeder := pair(t)
	dst, _ := pair(t)
	s := netio.NewSplice(dst, src)
	defer s.Close()
	run(t, func(co *core.Co) {
		makeBlocking(t, src)
		assert.Zero(t, await(t, co, core.PollFunc[int](s.PollRead)))
		go io.CopyN(feeder, zeros{}, 1<<30) //nolint:errcheck // it ends when the test closes feeder
		for {
			for n := await(t, co, core.PollFunc[int](s.PollRead)); n > 0; {
				settle(co)
				makeBlocking(t, dst)
				sent, err := s.PollWrite(co.Context())
				if err != nil {
					assert.Equal(t, core.ErrPending, err)
					return
				}
				n -= sent
			}
		}
	})
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }
