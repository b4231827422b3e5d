//go:build unix

package netio

import "syscall"

// plainCalls moves one datagram for each system call, on every system.
type plainCalls[A Address] struct {
	decode func(syscall.Sockaddr) A
	encode func(A) (syscall.Sockaddr, error)
}

func (c plainCalls[A]) recv(fd int, p []byte) (Message[A], error) {
	n, _, flags, from, err := syscall.Recvmsg(fd, p, nil, syscall.MSG_DONTWAIT)
	if err != nil {
		return Message[A]{}, err
	}
	return Message[A]{Data: p[:n], Addr: c.decode(from), Truncated: flags&syscall.MSG_TRUNC != 0}, nil
}

func (c plainCalls[A]) send(fd int, m Message[A]) error {
	err := c.sendTo(fd, m.Data, m.Addr)
	// macOS and the BSDs refuse any address on a connected socket, even its peer's.
	if err == syscall.EISCONN {
		if peer, peerErr := syscall.Getpeername(fd); peerErr == nil && c.decode(peer) == m.Addr {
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
	return syscall.Sendmsg(fd, p, nil, sa, syscall.MSG_DONTWAIT)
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
