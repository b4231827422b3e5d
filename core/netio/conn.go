package netio

import (
	"errors"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
)

// A Conn is a stream of bytes: a TCP or Unix connection, one end of a pipe, or
// a descriptor of the program's own. It belongs to the first executor that reads
// or writes it, and any tasks of that executor may share it.
type Conn struct {
	desc
	turn output.Turn

	// mu lets any goroutine close the connection. It guards highWater, the queue,
	// and changes to out and to the flags closing, ending, sendFailed and detached.
	mu        sync.Mutex
	out       atomic.Pointer[sendQueue]
	highWater int32         // 0 for the default
	sent      atomic.Uint32 // bytes that the kernel has taken; it wraps

	writes uint16 // begun and not ended; executor only

	// An accepted IPv4 peer is kept here, so that its info can be shared.
	peerIP   [4]byte
	peerPort uint16
}

func newConn(fd int, in *info) *Conn {
	c := &Conn{desc: desc{fd: int32(fd), info: in}}
	runtime.SetFinalizer(c, (*Conn).Close)
	return c
}

// Claim makes c belong to cx's executor before its first read or write would, or
// gives [core.ErrWrongExecutor].
func (c *Conn) Claim(cx *core.Context) error { return c.wrap("claim", c.enter(cx)) }

// enter starts every read and write.
func (c *Conn) enter(cx *core.Context) error {
	if c.is(closing | detached) {
		return c.takeOver(cx)
	}
	return c.source.Claim(cx)
}

// enterWrite is enter, except that a write which began before Close may end.
func (c *Conn) enterWrite(cx *core.Context) error {
	err := c.enter(cx)
	if err == net.ErrClosed && c.source.Executor() == cx.Executor() && c.writes > 0 {
		return nil
	}
	return err
}

// Detach takes c off its executor. It goes to the next one that uses it, and so
// does the output that is queued by then. Call it when no task is waiting.
func (c *Conn) Detach() error {
	c.mu.Lock()
	defer c.unlock()
	if q := c.out.Load(); q != nil && !c.is(closing) {
		if q.writing {
			return c.describe("detach", errors.New("a layer is still writing; Flush it first"))
		}
		if c.send(q); q.size > 0 {
			c.set(detached)
			return nil
		}
		q.dismissSender()
	}
	return c.desc.Detach()
}

// takeOver finishes a Detach that had to leave output with the old executor.
func (c *Conn) takeOver(cx *core.Context) error {
	c.mu.Lock()
	defer c.unlock()
	if err := c.checkOpen(); err != nil {
		return err
	}
	if c.is(detached) {
		c.clear(detached)
		if q := c.out.Load(); q != nil {
			q.dismissSender()
			q.ex = cx.Executor()
		}
		if err := c.call(c.source.Detach); err != nil {
			return err
		}
	}
	return c.source.Claim(cx)
}

// Waiting reports whether the last read or the last write was pending, also after
// Close. It tells whether a timeout was spent on c. Only c's executor may call it.
func (c *Conn) Waiting() bool { return c.readWaits || c.writeWaits }

// LocalAddr returns this end's address, which must not be modified.
func (c *Conn) LocalAddr() net.Addr { return c.info.local }

// RemoteAddr returns the peer's address, which must not be modified.
func (c *Conn) RemoteAddr() net.Addr {
	if c.info.remote != nil {
		return c.info.remote
	}
	ip := c.peerIP
	return &net.TCPAddr{IP: ip[:], Port: int(c.peerPort)}
}

// RemoteAddrPort returns the peer's IP address and port, or the zero value if it
// has none. An IPv4 address is never mapped to IPv6. It allocates nothing.
func (c *Conn) RemoteAddrPort() netip.AddrPort {
	var ap netip.AddrPort
	switch addr := c.info.remote.(type) {
	case nil:
		return netip.AddrPortFrom(netip.AddrFrom4(c.peerIP), c.peerPort)
	case *net.TCPAddr:
		ap = addr.AddrPort()
	case *net.UDPAddr:
		ap = addr.AddrPort()
	}
	return netip.AddrPortFrom(ap.Addr().Unmap(), ap.Port())
}

// SetRemoteAddr replaces the address that RemoteAddr and errors show, as a server
// does with the one in a PROXY header. A nil address changes nothing. Call it
// before c is written to or shared with another goroutine.
func (c *Conn) SetRemoteAddr(addr net.Addr) {
	if addr == nil {
		return
	}
	if tcp, ok := addr.(*net.TCPAddr); ok && c.info.remote == nil && tcp.IP.To4() != nil {
		c.peerIP, c.peerPort = [4]byte(tcp.IP.To4()), tcp.AddrPort().Port()
		return
	}
	own := *c.info
	own.remote = addr
	c.info = &own
}

func (c *Conn) wrap(op string, err error) error {
	if !failed(err) {
		return err
	}
	return c.describe(op, err)
}

func (c *Conn) describe(op string, err error) error {
	if !c.info.socket {
		return opError(op, c.info.network, nil, c.info.local, err)
	}
	return opError(op, c.info.network, c.info.local, c.RemoteAddr(), err)
}
