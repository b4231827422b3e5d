//go:build unix

package pollertest

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

var loopback = [4]byte{127, 0, 0, 1}

func (s *stage) socket(family, kind int) end {
	s.t.Helper()
	fd, err := unix.Socket(family, kind, 0)
	s.must(err, "socket")
	return s.own(fd)
}

func (s *stage) bind(e end, addr unix.Sockaddr) unix.Sockaddr {
	s.t.Helper()
	s.must(unix.Bind(e.fd, addr), "bind")
	addr, err := unix.Getsockname(e.fd)
	s.must(err, "getsockname")
	return addr
}

func addrPort(addr unix.Sockaddr) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4(loopback), uint16(addr.(*unix.SockaddrInet4).Port))
}

// swamped makes a listener whose backlog is full.
func (s *stage) swamped(family int, addr unix.Sockaddr) unix.Sockaddr {
	s.t.Helper()
	ln := s.socket(family, unix.SOCK_STREAM)
	addr = s.bind(ln, addr)
	s.must(unix.Listen(ln.fd, 1), "listen")
	for range 8 {
		_ = unix.Connect(s.socket(family, unix.SOCK_STREAM).fd, addr) // the last ones are meant not to get through
	}
	time.Sleep(2 * time.Millisecond) // for the handshakes of the first ones
	return addr
}

// unanswered returns an address whose dials get no reply, if the system can make
// one. Linux ignores a dial to a full backlog; FreeBSD answers it and then resets it.
func (s *stage) unanswered() (address string, ok bool) {
	s.t.Helper()
	addr := s.swamped(unix.AF_INET, &unix.SockaddrInet4{Addr: loopback})
	if s.answers(addr) {
		s.t.Log("This system answers dials to a full backlog, so unanswered dials are not checked.")
		return "", false
	}
	return addrPort(addr).String(), true
}

// answers reports whether a dial to addr soon succeeds or fails.
func (s *stage) answers(addr unix.Sockaddr) bool {
	s.t.Helper()
	probe := s.socket(unix.AF_INET, unix.SOCK_STREAM)
	defer probe.close()
	if unix.Connect(probe.fd, addr) != unix.EINPROGRESS {
		return true
	}
	time.Sleep(20 * time.Millisecond)
	return unix.Connect(probe.fd, addr) != unix.EALREADY
}

func dials(d netio.Dialer, network, address string) func(*core.Co) error {
	return func(co *core.Co) error {
		c, err := core.Await(co, d.Dial(network, address))
		if err != nil {
			return err
		}
		return c.Close()
	}
}

func number(c syscall.Conn) (fd int, err error) {
	raw, err := c.SyscallConn()
	if err != nil {
		return 0, err
	}
	err = raw.Control(func(n uintptr) { fd = int(n) })
	return fd, err
}

func reusedNumber(s *stage) {
	unanswered, hasUnanswered := s.unanswered()
	for round := range 16 {
		e, oldPeer := s.socketPair()
		next, nextPeer := s.socketPair()
		old := s.adopt(e)
		fd, err := number(old)
		s.must(err, "SyscallConn")
		oldReader := s.start(reads(old, "never sent"))
		// The executor is in this task from the old socket's last events until
		// the number has a new owner. A loop beside it may have taken them.
		retire := func() error {
			_, err := unix.Write(oldPeer.fd, []byte("old"))
			oldPeer.close()
			time.Sleep(time.Duration(round/2) * 50 * time.Microsecond)
			return errors.Join(err, old.Close())
		}
		if round%2 == 0 || !hasUnanswered {
			heir := s.start(func(co *core.Co) error {
				if err := retire(); err != nil {
					return err
				}
				dup, err := unix.FcntlInt(uintptr(next.fd), unix.F_DUPFD_CLOEXEC, fd) // fd, which is now free
				if err != nil {
					return err
				}
				c, err := netio.AdoptFD(dup, "heir")
				if err != nil {
					return err
				}
				defer c.Close()
				return reads(c, "new")(co)
			})
			s.ends(oldReader, "the old socket's reader", net.ErrClosed)
			s.send(nextPeer, "new")
			s.ends(heir, "a reader on a reused number", nil)
			continue
		}
		s.ends(s.start(func(co *core.Co) error {
			if err := retire(); err != nil {
				return err
			}
			release := occupyBelow(fd, next)
			defer release()
			return dials(netio.Dialer{Timeout: 2 * time.Millisecond}, "tcp", unanswered)(co)
		}), "an unanswered dial on a reused number", os.ErrDeadlineExceeded)
		s.ends(oldReader, "the old socket's reader", net.ErrClosed)
	}
}

// occupyBelow takes the free numbers below fd, so that the next descriptor gets fd.
func occupyBelow(fd int, filler end) (release func()) {
	var taken []int
	for {
		dup, err := unix.FcntlInt(uintptr(filler.fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			break
		}
		if dup >= fd {
			_ = unix.Close(dup)
			break
		}
		taken = append(taken, dup)
	}
	return func() {
		for _, dup := range taken {
			_ = unix.Close(dup)
		}
	}
}

func closeDuringWait(s *stage) {
	ln := s.listen()
	c, _ := s.accept(ln)
	fd, err := number(c)
	s.must(err, "SyscallConn")
	heir, heirsPeer := s.socketPair()
	reader, writer := s.start(reads(c, "x")), s.start(floods(c))
	acceptor := s.start(func(co *core.Co) error { return core.Do(co, ln.Accept()) })

	closed := make(chan error, 2)
	for range 2 {
		go func() { closed <- c.Close() }()
	}
	var errs [2]error
	s.must(s.within("Close", func() error { errs = [2]error{<-closed, <-closed}; return ln.Close() }), "closing a listener")
	if (errs[0] == nil) == (errs[1] == nil) || !errors.Is(errors.Join(errs[:]...), net.ErrClosed) {
		s.fatalf("two calls of Close gave %v, want nil and net.ErrClosed.", errs)
	}
	s.ends(reader, "a reader of a closed connection", net.ErrClosed)
	s.ends(writer, "a writer of a closed connection", net.ErrClosed)
	s.ends(acceptor, "an accept on a closed listener", net.ErrClosed)

	// The lowest free number from fd up is fd itself, unless somebody has been quicker.
	dup, err := unix.FcntlInt(uintptr(heir.fd), unix.F_DUPFD_CLOEXEC, fd)
	s.must(err, "dup")
	heir = s.own(dup)
	_ = c.Close()
	s.send(heir, "still open")
	s.drain(heirsPeer)
}

func openDuplicate(s *stage) {
	c, peer := s.connect()
	s.dupConn(c)
	reader := s.start(reads(c, "x"))
	s.must(c.Close(), "close")
	s.ends(reader, "a reader of a closed connection", net.ErrClosed)
	s.say(peer, "anybody there?")
	s.must(peer.Close(), "close")
	s.staysIdle("after a connection with a duplicate was closed")
	s.echoes()()
}

func failedDials(s *stage) {
	// A client's port has no listener, and nobody else can take it.
	client, _ := s.netPair()
	unanswered, hasUnanswered := s.unanswered()
	dir, err := os.MkdirTemp("", "rouse") // a socket's path must be short
	s.must(err, "making a directory")
	defer func() { s.must(os.RemoveAll(dir), "removing a directory") }()
	path := filepath.Join(dir, "s")
	s.swamped(unix.AF_UNIX, &unix.SockaddrUnix{Name: path})
	before := descriptors()

	for _, to := range []struct {
		what, network, address string
		timeout                time.Duration
	}{
		{"a refused dial", "tcp", client.LocalAddr().String(), 0},
		{"a dial that times out", "tcp", unanswered, 5 * time.Millisecond},
		{"a dial to a full Unix backlog", "unix", path, 0},
	} {
		if to.address == unanswered && !hasUnanswered {
			continue
		}
		c, want := net.DialTimeout(to.network, to.address, to.timeout)
		if want == nil {
			s.closeLater(c)
			s.fatalf("%s succeeded with package net, so this system cannot set the scene.", to.what)
		}
		got := s.result(s.start(dials(netio.Dialer{Timeout: to.timeout}, to.network, to.address)), to.what)
		if _, ok := errors.AsType[*net.OpError](got); !ok || got.Error() != want.Error() {
			s.fatalf("%s gave %T %q, want %T %q.", to.what, got, got, want, want)
		}
	}
	if hasUnanswered {
		dial := s.start(dials(netio.Dialer{}, "tcp", unanswered))
		dial.Abort()
		s.ends(dial, "a cancelled dial", core.ErrCanceled)
	}
	// Looked at once, so that no finalizer has time to hide a leak.
	if leaked := descriptorsSince(before); countSockets(leaked) > 0 {
		s.fatalf("failed dials left sockets open, among descriptors %v.", leaked)
	}
	s.do("a dial that is answered", dials(netio.Dialer{}, "tcp", s.listen().Addr().String()))
}

func countSockets(fds []int) (n int) {
	for _, fd := range fds {
		if _, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); err == nil {
			n++
		}
	}
	return n
}

func datagrams(s *stage) {
	// While peer is connected to another socket, the system refuses datagrams for it.
	peer, other := s.socket(unix.AF_INET, unix.SOCK_DGRAM), s.socket(unix.AF_INET, unix.SOCK_DGRAM)
	peerAddr := addrPort(s.bind(peer, &unix.SockaddrInet4{Addr: loopback}))
	s.must(unix.Connect(peer.fd, s.bind(other, &unix.SockaddrInet4{Addr: loopback})), "connect")
	var c *netio.UDPConn
	s.do("DialUDP", func(co *core.Co) (err error) {
		c, err = core.Await(co, netio.DialUDP("udp", peerAddr.String()))
		return err
	})
	s.closeLater(c)
	receives := func(want string, truncated bool) func(*core.Co) error {
		return func(co *core.Co) error {
			m, err := core.Await(co, c.Recv(make([]byte, 4)))
			if err == nil && (string(m.Data) != want || m.Truncated != truncated || m.Addr != peerAddr) {
				return fmt.Errorf("received %+v, want %q from %v with Truncated %v", m, want, peerAddr, truncated)
			}
			return err
		}
	}

	receiver := s.start(receives("", false))
	s.do("a send", func(co *core.Co) error { return core.Do(co, c.Send([]byte("x"))) })
	s.ends(receiver, "a receiver that an ICMP error should wake", syscall.ECONNREFUSED)

	s.must(unix.Connect(peer.fd, &unix.SockaddrInet4{Addr: loopback, Port: c.LocalAddr().(*net.UDPAddr).Port}), "connect")
	for _, sent := range []string{"", "four", "too long"} {
		receiver = s.start(receives(sent[:min(len(sent), 4)], len(sent) > 4))
		s.send(peer, sent)
		s.ends(receiver, fmt.Sprintf("a receiver of the datagram %q", sent), nil)
	}

	// One event announces all three, and a short datagram says nothing of the next.
	burst := []string{"a", "", "b"}
	receiver = s.start(func(co *core.Co) (err error) {
		for _, want := range burst {
			err = errors.Join(err, receives(want, false)(co))
		}
		return err
	})
	s.do("the peer's sends", func(*core.Co) (err error) {
		for _, sent := range burst {
			_, sendErr := unix.Write(peer.fd, []byte(sent))
			err = errors.Join(err, sendErr)
		}
		return err
	})
	s.ends(receiver, "a receiver of a burst", nil)
}

func childProcess(s *stage) {
	ln := s.listen()
	accepted, _ := s.accept(ln)
	s.start(reads(accepted, "x"))
	var dialed *netio.Conn
	s.do("a dial", func(co *core.Co) (err error) {
		dialed, err = core.Await(co, netio.Dial("tcp", ln.Addr().String()))
		return err
	})
	s.closeLater(dialed)
	udp, err := netio.ListenUDP("udp", "127.0.0.1:0")
	s.must(err, "ListenUDP")
	s.closeLater(udp)
	r, w, err := netio.Pipe()
	s.must(err, "Pipe")
	s.closeLater(r)
	s.closeLater(w)
	if fds := s.inherited(descriptorsSince(s.before)); fds != "" {
		s.fatalf("descriptors%s are open in the child.", fds)
	}
}
