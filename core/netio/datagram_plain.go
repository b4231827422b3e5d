//go:build unix

package netio

import "syscall"

// plainCalls moves one datagram for each system call, on every system.
type plainCalls[A Address] struct {
	decode func(syscall.Sockaddr) A
	encode func(A) (syscall.Sockaddr, error)
}

func (c plainCalls[A]) recv(fd int, p []byte) (Message[A], error) {
	n, _, flags, from, err := syscall.Recvmsg(fd, p, nil, 0)
	if err != nil {
		return Message[A]{}, err
	}
	return Message[A]{p[:n], c.decode(from), flags&syscall.MSG_TRUNC != 0}, nil
}

func (c plainCalls[A]) send(fd int, p []byte, to A) error {
	sa, err := c.encode(to)
	if err != nil {
		return err
	}
	return syscall.Sendmsg(fd, p, nil, sa, 0)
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
	if err := c.send(fd, msgs[0].Data, msgs[0].Addr); err != nil {
		return 0, err
	}
	return 1, nil
}
