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

// rawCalls moves batches with recvmmsg and sendmmsg, and allocates nothing.
type rawCalls struct {
	ipv6     bool
	wildcard bool // so each datagram has its own local address
}

func udpCalls(fd int, local syscall.Sockaddr) (datagramCalls[netip.AddrPort], error) {
	_, ipv6 := local.(*syscall.SockaddrInet6)
	c := &rawCalls{ipv6: ipv6, wildcard: addrPortOf(local).Addr().IsUnspecified()}
	if !c.wildcard {
		return c, nil
	}
	return c, named("setsockopt", enablePktinfo(fd, ipv6))
}

// A batch is the kernel's view of some messages.
type batch struct {
	headers [maxBatch]struct { // struct mmsghdr
		unix.Msghdr
		length uint32
	}
	iovecs   [maxBatch]unix.Iovec
	names    [maxBatch]rawAddr
	controls [maxBatch]control
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) set(i int, p []byte, nameLen uint32, controlLen int) {
	b.iovecs[i].Base = unsafe.SliceData(p)
	b.iovecs[i].SetLen(len(p))
	h := &b.headers[i]
	h.Iov, h.Iovlen, h.Name, h.Namelen = &b.iovecs[i], 1, nil, nameLen
	if nameLen > 0 {
		h.Name = &b.names[i][0]
	}
	h.Control = &b.controls[i].bytes[0]
	h.SetControllen(controlLen)
}

func (b *batch) call(trap uintptr, fd, count int) (int, error) {
	n, _, errno := syscall.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(&b.headers)), uintptr(count), unix.MSG_DONTWAIT, 0, 0)
	clear(b.iovecs[:count]) // the pool must not keep the caller's buffers
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// For one datagram, recvfrom and sendto cost the kernel less than a batch of one.
// But they carry no local address.

func (c *rawCalls) recv(fd int, p []byte) (udpMessage, error) {
	if c.wildcard {
		one := [1]udpMessage{{Data: p[:len(p):len(p)]}}
		if _, err := c.recvBatch(fd, one[:]); err != nil {
			return udpMessage{}, err
		}
		one[0].Data = p[:len(one[0].Data)]
		return one[0], nil
	}
	var from rawAddr
	size := uint32(len(from))
	// With MSG_TRUNC the result is the datagram's length, however much of it fits.
	length, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)),
		unix.MSG_TRUNC|unix.MSG_DONTWAIT, uintptr(unsafe.Pointer(&from)), uintptr(unsafe.Pointer(&size)))
	if errno != 0 {
		return udpMessage{}, errno
	}
	n := min(int(length), len(p))
	kernelWrote(p[:n])
	return udpMessage{Data: p[:n], Addr: from.decode(), Truncated: n < int(length)}, nil
}

func (c *rawCalls) send(fd int, m udpMessage) error {
	if c.wildcard && m.Local.IsValid() {
		_, err := c.sendBatch(fd, []udpMessage{m})
		return err
	}
	p, name := m.Data, new(rawAddr)
	size, err := name.encode(m.Addr, c.ipv6)
	if err != nil {
		return err
	}
	if size == 0 {
		name = nil
	}
	kernelRead(p)
	if _, _, errno := syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)),
		unix.MSG_DONTWAIT, uintptr(unsafe.Pointer(name)), uintptr(size)); errno != 0 {
		return errno
	}
	return nil
}

func (c *rawCalls) recvBatch(fd int, msgs []udpMessage) (int, error) {
	b := batches.Get().(*batch)
	defer batches.Put(b)
	msgs = msgs[:min(len(msgs), maxBatch)]
	controlLen := 0
	if c.wildcard {
		controlLen = controlSize
	}
	for i := range msgs {
		p := msgs[i].Data
		b.set(i, p[:cap(p)], unix.SizeofSockaddrInet6, controlLen)
	}
	n, err := b.call(unix.SYS_RECVMMSG, fd, len(msgs))
	for i := range n {
		h, m := &b.headers[i], &msgs[i]
		m.Data, m.Addr, m.Truncated = m.Data[:h.length], b.names[i].decode(), h.Flags&unix.MSG_TRUNC != 0
		m.Local = localAddrIn(b.controls[i].bytes[:h.Controllen])
		kernelWrote(m.Data)
	}
	return n, err
}

func (c *rawCalls) sendBatch(fd int, msgs []udpMessage) (int, error) {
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
		controlLen := 0
		if c.wildcard {
			controlLen = b.controls[count].setSource(m.Local, m.Addr.Addr())
		}
		b.set(count, m.Data, nameLen, controlLen)
		kernelRead(m.Data)
		count++
	}
	return b.call(unix.SYS_SENDMMSG, fd, count)
}
