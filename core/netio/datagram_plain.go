package netio

import (
	"syscall"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// plainCalls moves one datagram for each system call, on every system.
type plainCalls[A Address] struct {
	decode func(syscall.Sockaddr) A
	encode func(A) (syscall.Sockaddr, error)
}

func (c plainCalls[A]) recv(fd int, p []byte) (Message[A], error) {
	n, from, truncated, err := sock.RecvFrom(fd, p)
	if err != nil {
		return Message[A]{}, err
	}
	return Message[A]{Data: p[:n], Addr: c.decode(from), Truncated: truncated}, nil
}

func (c plainCalls[A]) send(fd int, m Message[A]) error {
	err := c.sendTo(fd, m.Data, m.Addr)
	// macOS and the BSDs refuse any address on a connected socket, even its peer's.
	if err == syscall.EISCONN {
		if peer, peerErr := sock.Getpeername(fd); peerErr == nil && c.decode(peer) == m.Addr {
			var none A
			return c.sendTo(fd, m.Data, none)
		}
	}
	return err
}

func (c plainCalls[A]) sendTo(fd int, p []byte, to A) error {
	sa, err := c.encode(to)
	if err != nil {
		return err
	}
	return sock.SendTo(fd, p, sa)
}

// A socket reports an ICMP error only once, and a call after the first would
// have to swallow it. So these batches hold one message.

func (c plainCalls[A]) recvBatch(fd int, msgs []Message[A]) (int, error) {
	m, err := c.recv(fd, msgs[0].Data[:cap(msgs[0].Data)])
	if err != nil {
		return 0, err
	}
	msgs[0] = m
	return 1, nil
}

func (c plainCalls[A]) sendBatch(fd int, msgs []Message[A]) (int, error) {
	if err := c.send(fd, msgs[0]); err != nil {
		return 0, err
	}
	return 1, nil
}
