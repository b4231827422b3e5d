package pollertest

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/netio"
)

var loopback = [4]byte{127, 0, 0, 1}

func (s *stage) socket(family, kind int) end {
	s.t.Helper()
	fd, err := sock.Socket(family, kind)
	s.must(err, "socket")
	return s.own(fd)
}

func (s *stage) bind(e end, addr syscall.Sockaddr) syscall.Sockaddr {
	s.t.Helper()
	s.must(sock.Bind(e.fd, addr), "bind")
	addr, err := sock.Getsockname(e.fd)
	s.must(err, "getsockname")
	return addr
}

func addrPort(addr syscall.Sockaddr) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4(loopback), uint16(addr.(*syscall.SockaddrInet4).Port))
}

// swamped makes a listener whose backlog is full.
func (s *stage) swamped(family int, addr syscall.Sockaddr) syscall.Sockaddr {
	s.t.Helper()
	ln := s.socket(family, syscall.SOCK_STREAM)
	addr = s.bind(ln, addr)
	s.must(sock.Listen(ln.fd, 1), "listen")
	for range 8 {
		_ = sock.Connect(s.socket(family, syscall.SOCK_STREAM).fd, addr) // the last ones are meant not to get through
	}
	time.Sleep(2 * time.Millisecond) // for the handshakes of the first ones
	return addr
}

// unanswered returns an address whose dials get no reply, if the system can make
// one. Linux ignores a dial to a full backlog; FreeBSD answers it and then resets it.
func (s *stage) unanswered() (address string, ok bool) {
	s.t.Helper()
	addr := s.swamped(syscall.AF_INET, &syscall.SockaddrInet4{Addr: loopback})
	if s.answers(addr) {
		s.t.Log("This system answers dials to a full backlog, so unanswered dials are not checked.")
		return "", false
	}
	return addrPort(addr).String(), true
}

// answers reports whether a dial to addr soon succeeds or fails.
func (s *stage) answers(addr syscall.Sockaddr) bool {
	s.t.Helper()
	probe := s.socket(syscall.AF_INET, syscall.SOCK_STREAM)
	defer probe.close()
	if sock.Connect(probe.fd, addr) != syscall.EINPROGRESS {
		return true
	}
	time.Sleep(20 * time.Millisecond)
	return sock.Connect(probe.fd, addr) != syscall.EALREADY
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

	dup, err := dupAs(heir.fd, fd)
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
	before := descriptors()

	s.failsAsNetDoes("a refused dial", "tcp", client.LocalAddr().String(), 0)
	if hasUnanswered {
		s.failsAsNetDoes("a dial that times out", "tcp", unanswered, 5*time.Millisecond)
		dial := s.start(dials(netio.Dialer{}, "tcp", unanswered))
		dial.Abort()
		s.ends(dial, "a cancelled dial", core.ErrCanceled)
	}
	s.leftNoSockets(before)
	s.do("a dial that is answered", dials(netio.Dialer{}, "tcp", s.listen().Addr().String()))
}

func (s *stage) failsAsNetDoes(what, network, address string, timeout time.Duration) {
	s.t.Helper()
	c, netErr := net.DialTimeout(network, address, timeout)
	if netErr == nil {
		s.closeLater(c)
		s.fatalf("%s succeeded with package net, so this system cannot set the scene.", what)
	}
	want := strings.Replace(netErr.Error(), "connectex:", "connect:", 1) // net's call on Windows
	got := s.result(s.start(dials(netio.Dialer{Timeout: timeout}, network, address)), what)
	if _, ok := errors.AsType[*net.OpError](got); !ok || got.Error() != want {
		s.fatalf("%s gave %T %q, want %T %q.", what, got, got, netErr, want)
	}
}

// leftNoSockets looks at once, so that no finalizer has time to hide a leak.
func (s *stage) leftNoSockets(before []int) {
	s.t.Helper()
	if leaked := descriptorsSince(before); countSockets(leaked) > 0 {
		s.fatalf("failed dials left sockets open, among descriptors %v.", leaked)
	}
}

func countSockets(fds []int) (n int) {
	for _, fd := range fds {
		if _, err := sock.GetsockoptInt(fd, syscall.SOL_SOCKET, sock.OptionType); err == nil {
			n++
		}
	}
	return n
}

func datagrams(s *stage) { s.exchangeDatagrams(false) }
func icmpError(s *stage) { s.exchangeDatagrams(true) }

func (s *stage) exchangeDatagrams(afterRefusal bool) {
	// While peer is connected to another socket, the system refuses datagrams for it.
	peer, other := s.socket(syscall.AF_INET, syscall.SOCK_DGRAM), s.socket(syscall.AF_INET, syscall.SOCK_DGRAM)
	peerAddr := addrPort(s.bind(peer, &syscall.SockaddrInet4{Addr: loopback}))
	s.must(sock.Connect(peer.fd, s.bind(other, &syscall.SockaddrInet4{Addr: loopback})), "connect")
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

	if afterRefusal {
		receiver := s.start(receives("", false))
		s.do("a send", func(co *core.Co) error { return core.Do(co, c.Send([]byte("x"))) })
		s.ends(receiver, "a receiver that an ICMP error should wake", syscall.ECONNREFUSED)
	}

	s.must(sock.Connect(peer.fd, &syscall.SockaddrInet4{Addr: loopback, Port: c.LocalAddr().(*net.UDPAddr).Port}), "connect")
	for _, sent := range []string{"", "four", "too long"} {
		receiver := s.start(receives(sent[:min(len(sent), 4)], len(sent) > 4))
		s.send(peer, sent)
		s.ends(receiver, fmt.Sprintf("a receiver of the datagram %q", sent), nil)
	}

	// One event announces all three, and a short datagram says nothing of the next.
	burst := []string{"a", "", "b"}
	receiver := s.start(func(co *core.Co) (err error) {
		for _, want := range burst {
			err = errors.Join(err, receives(want, false)(co))
		}
		return err
	})
	s.do("the peer's sends", func(*core.Co) (err error) {
		for _, sent := range burst {
			_, sendErr := sock.Write(peer.fd, []byte(sent))
			err = errors.Join(err, sendErr)
		}
		return err
	})
	s.ends(receiver, "a receiver of a burst", nil)
}
