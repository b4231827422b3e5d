package netio

import (
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/expired"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// A Dialer has the options for connecting. The zero value has net's defaults.
type Dialer struct {
	// Timeout limits the whole dial, from its first poll. Zero means no limit.
	Timeout time.Duration
	// LocalAddr is the address to connect from, if not nil.
	LocalAddr net.Addr
	// KeepAlive is as in [ListenConfig].
	KeepAlive time.Duration
	// Control is called before the socket connects, as in net.Dialer. For a host
	// name it runs on another goroutine.
	Control func(network, address string, c syscall.RawConn) error
}

// Dial is [Dialer.Dial] with the defaults.
func Dial(network, address string) core.Future[*Conn] { return Dialer{}.Dial(network, address) }

// Dial returns a future for a connection to a "tcp", "tcp4", "tcp6" or "unix"
// address. An IP literal or a path connects on the executor. Anything that needs
// looking up goes to package net, on a goroutine that ends with the dial.
// Cancelling the future closes what it has opened.
func (d Dialer) Dial(network, address string) core.Future[*Conn] {
	if !isStream(network) {
		return failedDial[*Conn](network, net.UnknownNetworkError(network))
	}
	if c := d.direct(network, address); c != nil {
		return c
	}
	return dialByNet(d, network, address, d.adopt)
}

// adopt takes what package net has dialled, of which only Control can have a duplicate.
func (d Dialer) adopt(dialled net.Conn) (*Conn, error) {
	c, err := AdoptConn(dialled)
	if err == nil && d.Control == nil {
		c.clear(external)
	}
	return c, err
}

// picksPort reports whether the kernel chooses the local port.
func (d Dialer) picksPort() bool {
	switch local := d.LocalAddr.(type) {
	case *net.TCPAddr:
		return local.AddrPort().Port() == 0
	case *net.UDPAddr:
		return local.AddrPort().Port() == 0
	}
	return d.LocalAddr == nil
}

func failedDial[T any](network string, cause error) core.Future[T] {
	return core.PollFunc[T](func(*core.Context) (zero T, err error) {
		return zero, opError("dial", network, nil, nil, cause)
	})
}

// direct returns nil for what package net has to resolve, rewrite or reject.
func (d Dialer) direct(network, address string) *connect {
	if network == "unix" {
		if address == "" || d.LocalAddr != nil {
			return nil
		}
		return &connect{dialer: d, network: network, variant: network, family: syscall.AF_UNIX,
			to: &syscall.SockaddrUnix{Name: address}}
	}
	ap, err := netip.ParseAddrPort(address)
	ip := ap.Addr().Unmap()
	if err != nil || ip.IsUnspecified() {
		return nil
	}
	c := &connect{dialer: d, network: network, variant: "tcp4", family: syscall.AF_INET}
	if ip.Is6() {
		c.variant, c.family = "tcp6", syscall.AF_INET6
	}
	if c.to, err = ipSockaddr(ap, ip.Is6()); err != nil || network != "tcp" && network != c.variant {
		return nil
	}
	if d.LocalAddr != nil {
		local, ok := d.LocalAddr.(*net.TCPAddr)
		if !ok {
			return nil
		}
		if c.from, err = ipSockaddr(local.AddrPort(), ip.Is6()); err != nil || c.from == nil {
			return nil
		}
	}
	return c
}

// connect is a dial on the executor.
type connect struct {
	dialer           Dialer
	network, variant string // as asked for, and as Control is told
	family           int
	from, to         syscall.Sockaddr
	conn             *Conn
	connected        bool // the connect call itself succeeded
}

func (c *connect) Poll(cx *core.Context) (*Conn, error) {
	var err error
	if c.conn == nil {
		err = c.start()
	}
	if err == nil {
		err = c.conn.try(cx, core.Writable, c.finish)
	}
	switch err {
	case nil:
		c.conn.source.SetDeadline(core.Writable, time.Time{})
		// The connection is free to go to any executor, as an accepted one is.
		if err = c.conn.Detach(); err == nil {
			return c.conn, nil
		}
	case core.ErrPending:
		return nil, err
	case os.ErrDeadlineExceeded:
		err = errDialTimeout
	}
	c.Cancel()
	return nil, opError("dial", c.network, c.dialer.LocalAddr, streamAddr(c.to), named("connect", err))
}

func (c *connect) start() error {
	fd, err := sysSocket(c.family, syscall.SOCK_STREAM)
	if err != nil {
		return named("socket", err)
	}
	c.conn = newConn(fd, &info{network: c.network, remote: streamAddr(c.to), socket: true})
	if c.dialer.Timeout != 0 {
		c.conn.source.SetDeadline(core.Writable, time.Now().Add(c.dialer.Timeout))
	}
	if c.family != syscall.AF_UNIX {
		setTCPDefaults(fd, c.dialer.KeepAlive)
	}
	if control := c.dialer.Control; control != nil {
		if err := control(c.variant, c.conn.info.remote.String(), rawConn{&c.conn.desc}); err != nil {
			return err
		}
		c.conn.set(external)
		if _, err := setNonblock(fd); err != nil {
			return named("fcntl", err)
		}
	}
	if c.from != nil {
		if err := sock.Bind(fd, c.from); err != nil {
			return named("bind", err)
		}
	}
	err = sock.Connect(fd, c.to)
	c.connected = err == nil
	if err == syscall.EINPROGRESS || err == syscall.EINTR { // it goes on by itself
		return nil
	}
	return err
}

// connectError says why a socket has no peer: EAGAIN if it is still connecting.
func connectError(fd int, peerErr error) error {
	errno, err := sock.GetsockoptInt(fd, syscall.SOL_SOCKET, sock.OptionError)
	switch {
	case err != nil:
		return named("getsockopt", err)
	case errno != 0:
		return syscall.Errno(errno)
	case peerErr != syscall.ENOTCONN: // macOS gives EINVAL once the socket is shut down
		return named("getpeername", peerErr)
	}
	return syscall.EAGAIN
}

// finish trusts no event: only connect's result or a peer's address proves a
// connection. It asks for the address before the error, so that a failure in
// between is not left for a wait that never ends.
func (c *connect) finish(fd int) error {
	peer, err := sock.Getpeername(fd)
	if err != nil {
		if !c.connected {
			return connectError(fd, err)
		}
		peer = c.to // it has closed already, but what it sent can still be read
	}
	local, err := sock.Getsockname(fd)
	if err != nil {
		return named("getsockname", err)
	}
	// With nobody listening, TCP connects a socket that was given that port to itself.
	if ap := addrPortOf(local); ap.IsValid() && ap == addrPortOf(peer) && c.dialer.picksPort() {
		c.conn.resetOnClose() // TIME_WAIT would keep the port from its server
		return syscall.ECONNREFUSED
	}
	in := c.conn.info
	in.local, in.remote, in.shortReads = streamAddr(local), streamAddr(peer), hasShortReads(fd)
	return nil
}

func (c *connect) Cancel() {
	if c.conn != nil {
		_ = c.conn.Close() // nothing was written
	}
}

func (*connect) Discard(c *Conn) { _ = c.Close() } // nothing was written

const errDialTimeout = expired.Error("i/o timeout")
