package netio

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// inheritsOptions says that an accepted socket has its listener's TCP options.
const inheritsOptions = true

// Calls on a non-blocking socket cannot sleep, so they need not tell Go's
// scheduler. recvfrom and sendto also skip the file layer that read and write
// go through. Any other descriptor may be a disk, and takes the usual way.

func sysRead(fd int, p []byte, socket bool) (int, error) {
	if !socket {
		return syscall.Read(fd, p)
	}
	n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), 0, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	kernelWrote(p[:n])
	return int(n), nil
}

func sysWrite(fd int, p []byte, socket bool) (int, error) {
	if !socket {
		return syscall.Write(fd, p)
	}
	n, _, errno := syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	kernelRead(p[:n])
	return int(n), nil
}

// A window is the scratch space of one vectored write.
type window struct {
	slices [maxSlices][]byte
	iovecs [maxSlices]unix.Iovec
}

func (w *window) write(fd int, slices [][]byte, socket bool) (int, error) {
	defer clear(slices)
	if !socket {
		return unix.Writev(fd, slices)
	}
	iovecs := w.iovecs[:len(slices)]
	defer clear(iovecs)
	for i, b := range slices {
		iovecs[i].Base = &b[0]
		iovecs[i].SetLen(len(b))
		kernelRead(b)
	}
	msg := unix.Msghdr{Iov: &w.iovecs[0]}
	msg.SetIovlen(len(iovecs))
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&msg)), unix.MSG_NOSIGNAL)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// hasShortReads reports whether fd is plain TCP, where a read stops early only
// for what the poller reports as a hang-up.
func hasShortReads(fd int) bool {
	protocol, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PROTOCOL)
	return err == nil && protocol == unix.IPPROTO_TCP
}
