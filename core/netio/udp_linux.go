package netio

import (
	"net/netip"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxBatch is the most datagrams that one call moves.
const maxBatch = 64

type udpMessage = Message[netip.AddrPort]

// mmsgCalls moves datagrams with recvmmsg and sendmmsg, and allocates nothing.
type mmsgCalls struct{ ipv6 bool }

func udpCalls(ipv6 bool) datagramCalls[netip.AddrPort] { return &mmsgCalls{ipv6} }

// A batch is the kernel's view of some messages.
type batch struct {
	headers [maxBatch]struct { // struct mmsghdr
		unix.Msghdr
		length uint32
	}
	iovecs [maxBatch]unix.Iovec
	names  [maxBatch]rawAddr
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) set(i int, p []byte, nameLen uint32) {
	b.iovecs[i].Base = unsafe.SliceData(p)
	b.iovecs[i].SetLen(len(p))
	h := &b.headers[i]
	h.Iov, h.Iovlen, h.Name, h.Namelen = &b.iovecs[i], 1, nil, nameLen
	if nameLen > 0 {
		h.Name = &b.names[i][0]
	}
}

func (b *batch) call(trap uintptr, fd, count int) (int, error) {
	n, _, errno := syscall.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(&b.headers)), uintptr(count), 0, 0, 0)
	clear(b.iovecs[:count]) // the pool must not keep the caller's buffers
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func (c *mmsgCalls) recv(fd int, p []byte) (udpMessage, error) {
	one := [1]udpMessage{{Data: p[:len(p):len(p)]}}
	if _, err := c.recvBatch(fd, one[:]); err != nil {
		return udpMessage{}, err
	}
	one[0].Data = p[:len(one[0].Data)]
	return one[0], nil
}

func (c *mmsgCalls) send(fd int, p []byte, to netip.AddrPort) error {
	_, err := c.sendBatch(fd, []udpMessage{{Data: p, Addr: to}})
	return err
}

func (*mmsgCalls) recvBatch(fd int, msgs []udpMessage) (int, error) {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	msgs = msgs[:min(len(msgs), maxBatch)]
	for i := range msgs {
		p := msgs[i].Data
		b.set(i, p[:cap(p)], unix.SizeofSockaddrInet6)
	}
	n, err := b.call(unix.SYS_RECVMMSG, fd, len(msgs))
	for i := range n {
		h, m := &b.headers[i], &msgs[i]
		m.Data, m.Addr, m.Truncated = m.Data[:h.length], b.names[i].decode(), h.Flags&unix.MSG_TRUNC != 0
		kernelWrote(m.Data)
	}
	return n, err
}

func (c *mmsgCalls) sendBatch(fd int, msgs []udpMessage) (int, error) {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	count := 0
	for _, m := range msgs[:min(len(msgs), maxBatch)] {
		nameLen, err := b.names[count].encode(m.Addr, c.ipv6)
		if err != nil && count == 0 {
			return 0, err
		} else if err != nil {
			break // it fails in its turn, as the first of the next batch
		}
		b.set(count, m.Data, nameLen)
		kernelRead(m.Data)
		count++
	}
	return b.call(unix.SYS_SENDMMSG, fd, count)
}
