package netio

import (
	"context"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// ListenConfig has the options for listening. The zero value has net's defaults.
type ListenConfig struct {
	// Control is called before the socket is bound, as in net.ListenConfig.
	Control func(network, address string, c syscall.RawConn) error
	// KeepAlive is how long an accepted connection idles before it is probed.
	// Zero means 15 seconds, and a negative value turns probes off.
	KeepAlive time.Duration
	// ReusePort lets several TCP or UDP sockets of one user, each with this option,
	// bind the same address. Linux and FreeBSD spread new peers over them. Closing
	// one resets the connections that wait in its backlog. Unix sockets ignore it.
	// Windows gives errors.ErrUnsupported.
	ReusePort bool
}

// control prepares a socket of any kind for binding.
func (lc ListenConfig) control(network, address string, c syscall.RawConn) error {
	var err error
	if closed := c.Control(func(fd uintptr) {
		// Set here once, the options cost an accept nothing.
		if inheritsOptions && strings.HasPrefix(network, "tcp") {
			setTCPDefaults(int(fd), lc.KeepAlive)
		}
		if lc.ReusePort && !strings.HasPrefix(network, "unix") {
			err = setReusePort(int(fd))
		}
	}); closed != nil {
		return closed
	}
	if err != nil || lc.Control == nil {
		return named("setsockopt", err)
	}
	return lc.Control(network, address, c)
}

// Listen is [ListenConfig.Listen] with the defaults.
func Listen(network, address string) (*Listener, error) {
	return ListenConfig{}.Listen(network, address)
}

// Listen listens on a "tcp", "tcp4", "tcp6" or "unix" address, as net.Listen
// does. It needs no executor. It blocks while it looks up a host name.
func (lc ListenConfig) Listen(network, address string) (*Listener, error) {
	if !isStream(network) {
		return nil, opError("listen", network, nil, nil, net.UnknownNetworkError(network))
	}
	config := net.ListenConfig{Control: lc.control}
	config.SetMultipathTCP(false) // its reads and accepts cost more; AdoptListener takes one
	ln, err := config.Listen(context.Background(), network, address)
	if err != nil {
		return nil, sock.PortableNet(err)
	}
	l, err := AdoptListener(ln)
	if err != nil {
		_ = ln.Close()
		return nil, err
	}
	if l.keepAlive = lc.KeepAlive; l.setsDefaults && inheritsOptions {
		l.setsDefaults, l.heritage = false, new(heritage)
	}
	if lc.Control == nil {
		l.clear(external)
	}
	if network == "unix" && address != "" && address[0] != '@' {
		l.path = address
		l.socketFile, _ = os.Lstat(address) // if it is gone, there is nothing to remove
	}
	return l, nil
}

func isStream(network string) bool { return network == "unix" || strings.HasPrefix(network, "tcp") }

// A Listener accepts TCP or Unix connections.
type Listener struct {
	desc
	path         string
	socketFile   os.FileInfo // what Listen made at path, for Close to remove
	unlink       sync.Once
	setsDefaults bool      // on each connection
	heritage     *heritage // set if the listener has the options, for connections to inherit
	keepAlive    time.Duration
	shared       atomic.Pointer[sharedInfo]
}

// sharedInfo serves the IPv4 connections that came to one local address.
type sharedInfo struct {
	info
	at netip.AddrPort
}

func newListener(fd int, addr net.Addr) *Listener {
	in := &info{network: addr.Network(), local: addr, socket: true, shortReads: hasShortReads(fd)}
	l := &Listener{desc: desc{fd: int32(fd), info: in}, setsDefaults: in.network == "tcp"}
	l.set(external)
	runtime.SetFinalizer(l, (*Listener).close)
	return l
}

// Addr returns the listener's address, which must not be modified.
func (l *Listener) Addr() net.Addr { return l.info.local }

// Close stops listening; tasks that wait in Accept get net.ErrClosed. It
// removes the socket file that Listen made, unless another has replaced it or
// [Listener.File] has been called.
func (l *Listener) Close() error {
	// First, and only once: after the close, a successor's file may get the same inode.
	l.unlink.Do(func() {
		if l.socketFile == nil {
			return
		}
		if now, err := os.Lstat(l.path); err == nil && os.SameFile(now, l.socketFile) {
			_ = os.Remove(l.path) // somebody else has, then
		}
	})
	return l.localError("close", l.close())
}

// File returns a duplicate of the listener to hand to another process. The
// caller closes it; the socket listens until every duplicate is closed. From now
// on, Close leaves a Unix socket's file in place. Windows gives errors.ErrUnsupported.
func (l *Listener) File() (*os.File, error) { return l.file() }

// Accept returns a future for the next connection, which belongs to no executor
// yet. Cancelling it loses nothing, and the listener outlives any error.
func (l *Listener) Accept() AcceptFuture { return AcceptFuture{l} }

// AcceptFuture is the future of [Listener.Accept].
type AcceptFuture struct{ l *Listener }

// Poll implements [core.Future].
func (f AcceptFuture) Poll(cx *core.Context) (c *Conn, err error) {
	err = f.l.try(cx, core.Readable, func(listener int) error {
		fd, peer, err := f.l.accept(listener)
		if err == syscall.ECONNABORTED {
			return syscall.EINTR // that peer gave up; try the next
		}
		if err == nil {
			if c = f.l.accepted(listener, fd, peer); f.l.mayBeShared() {
				c.set(inherits)
			}
		}
		return err
	})
	return c, f.l.localError("accept", err)
}

// Cancel ends the wait.
func (f AcceptFuture) Cancel() { f.l.source.Cancel(core.Readable) }

// Discard closes a connection that nobody will get.
func (AcceptFuture) Discard(c *Conn) { _ = c.Close() }

func (l *Listener) accept(listener int) (int, netip.AddrPort, error) {
	shared := l.mayBeShared()
	if shared { // accept has no MSG_DONTWAIT
		if _, err := setNonblock(listener); err != nil {
			return -1, netip.AddrPort{}, err
		}
	}
	return sysAccept(listener, shared)
}

func (l *Listener) accepted(listener, fd int, peer netip.AddrPort) *Conn {
	if l.setsDefaults {
		setTCPDefaults(fd, l.keepAlive)
	} else if l.heritage != nil {
		l.heritage.complete(listener, fd)
	}
	in := l.infoFor(fd)
	if !peer.Addr().Is4() {
		own := *in
		if peer.IsValid() {
			own.remote = net.TCPAddrFromAddrPort(peer)
		} else {
			path, _ := sock.Getpeername(fd) // one that has gone has no name
			own.remote = streamAddr(path)
		}
		return newConn(fd, &own)
	}
	c := newConn(fd, in)
	c.peerIP, c.peerPort = peer.Addr().As4(), peer.Port()
	return c
}

// infoFor differs from the listener's own only if that has a wildcard address.
func (l *Listener) infoFor(fd int) *info {
	if addr, ok := l.info.local.(*net.TCPAddr); !ok || !addr.IP.IsUnspecified() {
		return l.info
	}
	at, err := sysLocalAddr(fd)
	if err != nil {
		return l.info // reset already; the first read will say so
	}
	shared := l.shared.Load()
	if shared == nil || shared.at != at {
		shared = &sharedInfo{*l.info, at}
		shared.local = net.TCPAddrFromAddrPort(at)
		l.shared.Store(shared)
	}
	return &shared.info
}
