//go:build linux

package rawio

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const maxDatagram = 64 << 10

// A Batch is room for IPv4 datagrams: an array of struct mmsghdr.
type Batch []struct {
	unix.Msghdr
	length uint32
}

// NewBatch returns room for n datagrams.
func NewBatch(n int) Batch {
	b := make(Batch, n)
	for i := range b {
		b[i].Name, b[i].Namelen = &new([unix.SizeofSockaddrInet4]byte)[0], unix.SizeofSockaddrInet4
		b[i].Iov, b[i].Iovlen = &unix.Iovec{Base: &new([maxDatagram]byte)[0], Len: maxDatagram}, 1
	}
	return b
}

// Echo sends the waiting datagrams back, in two system calls, and returns their
// number. As UDP allows, it drops those that the kernel has no room to send.
func (b Batch) Echo(fd int) (int, error) {
	n, err := b.call(unix.SYS_RECVMMSG, fd)
	if err != nil {
		return 0, err
	}
	for i := range n {
		b[i].Iov.SetLen(int(b[i].length))
	}
	if _, err = b[:n].call(unix.SYS_SENDMMSG, fd); err == unix.EAGAIN {
		err = nil
	}
	for i := range n {
		b[i].Iov.Len = maxDatagram
	}
	return n, err
}

func (b Batch) call(trap uintptr, fd int) (int, error) {
	return result(unix.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), 0, 0, 0))
}
