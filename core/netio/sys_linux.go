package netio

import (
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// inheritsOptions says that an accepted socket has its listener's TCP options.
// A heritage makes up for a sandbox where it has not.
const inheritsOptions = true

// hasDontWait says that reads and writes on a socket do not depend on O_NONBLOCK.
const hasDontWait = true

const sendFlags = unix.MSG_DONTWAIT | unix.MSG_NOSIGNAL

// Calls with MSG_DONTWAIT cannot sleep, so they need not tell Go's scheduler,
// which after each idle spell would wake its monitor thread. recvfrom and sendto
// also skip the file layer that read and write go through. Any other descriptor
// may be a disk, and takes the usual way.

func sysRead(fd int, p []byte, socket bool) (int, error) {
	if !socket {
		return syscall.Read(fd, p)
	}
	n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_DONTWAIT, 0, 0)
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
		uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), sendFlags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	kernelRead(p[:n])
	return int(n), nil
}

// Only somebody else can have set SO_LINGER, so only a shared socket is asked.
func sysClose(fd int, socket, shared bool) error {
	if !socket {
		return syscall.Close(fd)
	}
	if shared {
		if l, err := unix.GetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER); err == nil && l.Onoff != 0 && l.Linger != 0 {
			// Close then sleeps, non-blocking or not.
			go syscall.Close(fd) //nolint:errcheck // Linux does not report how lingering ended
			return nil
		}
	}
	if _, _, errno := syscall.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// sysReadable reports false only if a read or an accept would have to wait.
func sysReadable(fd int) bool {
	ask := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	var noWait unix.Timespec
	n, _, _ := syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&ask)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return n != 0
}

// sysAccept tells Go's scheduler of a call that may block, which would otherwise
// hold up the garbage collector.
func sysAccept(listener int, mayBlock bool) (int, netip.AddrPort, error) {
	// An accept that finds nobody has built a socket and torn it down; asking is far cheaper.
	if !sysReadable(listener) {
		return -1, netip.AddrPort{}, syscall.EAGAIN
	}
	if mayBlock {
		fd, peer, err := syscall.Accept4(listener, socketFlags)
		return fd, addrPortOf(peer), err
	}
	return addrCall(unix.SYS_ACCEPT4, listener, socketFlags)
}

func sysLocalAddr(fd int) (netip.AddrPort, error) {
	_, local, err := addrCall(unix.SYS_GETSOCKNAME, fd, 0)
	return local, err
}

// addrCall makes a call that fills in an address.
func addrCall(trap uintptr, fd int, flags uintptr) (int, netip.AddrPort, error) {
	var addr rawAddr
	size := uint32(len(addr))
	n, _, errno := syscall.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(&addr)), uintptr(unsafe.Pointer(&size)), flags, 0, 0)
	if errno != 0 {
		return -1, netip.AddrPort{}, errno
	}
	return int(n), addr.decode(), nil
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
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&msg)), sendFlags)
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

// sysUnacknowledged returns how much output a TCP socket holds, or 0 if unknown.
func sysUnacknowledged(fd int) int {
	n, _ := unix.IoctlGetUint32(fd, unix.SIOCOUTQ)
	return int(n)
}
