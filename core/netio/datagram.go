package netio

import (
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// Address is how a datagram's peer is named: by IP and port, or by a Unix path.
type Address interface{ netip.AddrPort | string }

// A Message is one datagram.
type Message[A Address] struct {
	Data []byte
	// Addr is the sender or the receiver. When sending, the zero value means the
	// peer of a connected socket.
	Addr A
	// Local is the address at which a wildcard UDP socket on Linux received the
	// datagram, and the one from which such a socket sends it. So a message that is
	// sent back comes from the address that was asked. The zero value lets the kernel
	// choose, which suits a message that is passed on to somebody else.
	Local netip.Addr
	// Truncated says that the datagram was longer than the buffer; the rest is lost.
	Truncated bool
}

// A DatagramConn sends and receives datagrams, which may be empty. An error
// concerns one datagram, or an ICMP reply to one; the socket stays usable.
// Cancelling one of its futures loses nothing.
type DatagramConn[A Address] struct {
	desc
	calls datagramCalls[A]
	full  *fullReceivers[A] // nil for UDP, which drops what does not fit
}

type (
	// UDPConn is a UDP socket. IPv4 peers have IPv4 addresses, on a dual-stack
	// socket too.
	UDPConn = DatagramConn[netip.AddrPort]
	// UnixgramConn is a Unix datagram socket. A send waits while the receiver is
	// full. On macOS and the BSDs that includes a datagram too big for the
	// receiver's whole buffer, whose wait only a deadline or Close ends.
	UnixgramConn = DatagramConn[string]
)

// datagramCalls are the system calls for one kind of address. The batch forms
// move at least one message or return an error.
type datagramCalls[A Address] interface {
	recv(fd int, p []byte) (Message[A], error)
	send(fd int, m Message[A]) error
	recvBatch(fd int, msgs []Message[A]) (int, error)
	sendBatch(fd int, msgs []Message[A]) (int, error)
}

// Close closes the socket; tasks that wait for it get net.ErrClosed.
func (c *DatagramConn[A]) Close() error {
	defer c.full.forgetAll()
	return c.wrap("close", c.close())
}

// Detach takes the socket off its executor. It goes to the next one that uses
// it, so call it when no task is waiting.
func (c *DatagramConn[A]) Detach() error {
	c.full.forgetAll()
	return c.desc.Detach()
}

// SetDeadline sets the time after which operations fail with
// os.ErrDeadlineExceeded, those that are waiting too. The zero time means never.
func (c *DatagramConn[A]) SetDeadline(t time.Time) error {
	defer c.full.setDeadline(t)
	return c.desc.SetDeadline(t)
}

// SetWriteDeadline is SetDeadline for sends.
func (c *DatagramConn[A]) SetWriteDeadline(t time.Time) error {
	defer c.full.setDeadline(t)
	return c.desc.SetWriteDeadline(t)
}

// LocalAddr returns the socket's address, which must not be modified.
func (c *DatagramConn[A]) LocalAddr() net.Addr { return c.info.local }

// RemoteAddr returns the address that the socket is connected to, or nil.
func (c *DatagramConn[A]) RemoteAddr() net.Addr { return c.info.remote }

func (c *DatagramConn[A]) wrap(op string, err error) error {
	return opError(op, c.info.network, c.info.local, c.info.remote, err)
}

// Recv returns a future for the next datagram, whose Data is the start of p.
func (c *DatagramConn[A]) Recv(p []byte) RecvFuture[A] {
	return RecvFuture[A]{c, p}
}

// RecvFuture is the future of [DatagramConn.Recv].
type RecvFuture[A Address] struct {
	c *DatagramConn[A]
	p []byte
}

// Poll implements [core.Future].
func (f RecvFuture[A]) Poll(cx *core.Context) (m Message[A], err error) {
	err = f.c.try(cx, core.Readable, func(fd int) (err error) {
		m, err = f.c.calls.recv(fd, f.p)
		return err
	})
	return m, f.c.wrap("read", err)
}

// Cancel ends the wait.
func (f RecvFuture[A]) Cancel() { f.c.source.Cancel(core.Readable) }

// Send returns a future that sends p to the peer of a connected socket.
func (c *DatagramConn[A]) Send(p []byte) SendFuture[A] {
	var peer A
	return c.SendTo(p, peer)
}

// SendTo returns a future that sends p to an address. On macOS and the BSDs a
// connected socket can send only to its peer; any other address gives EISCONN.
func (c *DatagramConn[A]) SendTo(p []byte, to A) SendFuture[A] {
	return c.SendMessage(Message[A]{Data: p, Addr: to})
}

// SendMessage returns a future that sends m. To reply to a message, replace its
// Data and send it.
func (c *DatagramConn[A]) SendMessage(m Message[A]) SendFuture[A] { return SendFuture[A]{c, m} }

// SendFuture is the future of [DatagramConn.Send], [DatagramConn.SendTo] and
// [DatagramConn.SendMessage].
type SendFuture[A Address] struct {
	c *DatagramConn[A]
	m Message[A]
}

// Poll implements [core.Future].
func (f SendFuture[A]) Poll(cx *core.Context) (core.Void, error) {
	return core.Void{}, f.c.trySend(cx, f.m.Addr, func(fd int) error { return f.c.calls.send(fd, f.m) })
}

// Cancel ends the wait.
func (f SendFuture[A]) Cancel() { f.c.cancelSend(f.m.Addr) }

// trySend is try for a call whose first datagram goes to the given address.
func (c *DatagramConn[A]) trySend(cx *core.Context, to A, send func(fd int) error) error {
	if c.full == nil {
		return c.wrap("write", c.try(cx, core.Writable, send))
	}
	err := c.try(cx, core.Writable, func(fd int) error {
		var peer A
		sendErr := send(fd)
		// After EAGAIN with room in our own buffer, it is the receiver that is full.
		needsProbe := sendErr == syscall.EAGAIN && to != peer && writable(fd)
		if !needsProbe && sendErr != syscall.ENOBUFS {
			return sendErr
		}
		if err := c.source.Claim(cx); err != nil {
			return err
		}
		if !needsProbe {
			return c.full.retry.wait(cx)
		}
		return c.full.wait(cx, to)
	})
	if err != core.ErrPending {
		c.full.forget(to)
	}
	return c.wrap("write", err)
}

func (c *DatagramConn[A]) cancelSend(to A) {
	c.source.Cancel(core.Writable)
	c.full.forget(to)
}

// RecvBatch returns a future that receives one datagram or more, and gives their
// number. Each goes into the whole capacity of a Data, which is then cut to its
// length. For UDP on Linux that is one system call.
func (c *DatagramConn[A]) RecvBatch(msgs []Message[A]) BatchFuture[A] {
	return BatchFuture[A]{c, msgs, core.Readable}
}

// SendBatch returns a future that sends the first of msgs and as many more as
// the kernel takes, and gives their number. An error concerns the first.
func (c *DatagramConn[A]) SendBatch(msgs []Message[A]) BatchFuture[A] {
	return BatchFuture[A]{c, msgs, core.Writable}
}

// BatchFuture is the future of [DatagramConn.RecvBatch] and [DatagramConn.SendBatch].
type BatchFuture[A Address] struct {
	c         *DatagramConn[A]
	msgs      []Message[A]
	direction core.Interest
}

// Poll implements [core.Future].
func (f BatchFuture[A]) Poll(cx *core.Context) (n int, err error) {
	if len(f.msgs) == 0 {
		return 0, nil
	}
	if f.direction == core.Writable {
		err = f.c.trySend(cx, f.msgs[0].Addr, func(fd int) (err error) {
			n, err = f.c.calls.sendBatch(fd, f.msgs)
			return err
		})
		return n, err
	}
	err = f.c.try(cx, core.Readable, func(fd int) (err error) {
		n, err = f.c.calls.recvBatch(fd, f.msgs)
		return err
	})
	return n, f.c.wrap("read", err)
}

// Cancel ends the wait.
func (f BatchFuture[A]) Cancel() {
	if f.direction == core.Writable && len(f.msgs) > 0 {
		f.c.cancelSend(f.msgs[0].Addr)
	} else {
		f.c.source.Cancel(f.direction)
	}
}
