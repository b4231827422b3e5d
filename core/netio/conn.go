//go:build unix

package netio

import (
	"net"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/rouse-rt/rouse/core/internal/lease"
)

// A Conn is a stream of bytes: a TCP or Unix connection, one end of a pipe, or
// a descriptor of the program's own. One task may read while another writes.
type Conn struct {
	desc
	leaseSlot //nolint:unused // package lease finds it by its method
	leaseHolds
	tickets  atomic.Uint32 // numbers the calls of WriteAll
	partials atomic.Pointer[partials]

	// An accepted IPv4 peer is kept here, so that its info can be shared.
	peerIP   [4]byte
	peerPort uint16
}

type (
	leaseSlot  = lease.Slot //nolint:unused // as above
	leaseHolds = lease.Holds
)

func newConn(fd int, in *info) *Conn {
	c := &Conn{desc: desc{fd: int32(fd), info: in}}
	runtime.SetFinalizer(c, (*Conn).Close)
	return c
}

// Close closes the descriptor; tasks that wait for it get net.ErrClosed. It does
// not wait for SO_LINGER. If a layer of package stream has output for c, Close
// closes that layer, which sends the output first.
func (c *Conn) Close() error {
	if lease.Postpone(&c.leaseHolds) {
		c.source.Interrupt()
		return nil
	}
	runtime.SetFinalizer(c, nil)
	return c.wrap("close", c.close())
}

// CloseWrite sends the end of stream and leaves reading open. The write end of
// a pipe has no other half, so it is closed.
func (c *Conn) CloseWrite() error {
	if c.info.writeOnly {
		return c.Close()
	}
	return c.shutdown(syscall.SHUT_WR)
}

// CloseRead ends reading from a socket and leaves writing open.
func (c *Conn) CloseRead() error { return c.shutdown(syscall.SHUT_RD) }

func (c *Conn) shutdown(how int) error {
	return c.wrap("close", named("shutdown", c.use(func(fd int) error { return syscall.Shutdown(fd, how) })))
}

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
