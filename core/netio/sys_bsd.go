//go:build unix && !linux

package netio

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// inheritsOptions says that an accepted socket has its listener's TCP options.
const inheritsOptions = false

// hasDontWait is false: macOS ignores MSG_DONTWAIT when it sends on a stream.
const hasDontWait = false

func sysRead(fd int, p []byte, _ bool) (int, error) { return syscall.Read(fd, p) }

// The Go runtime ignores the SIGPIPE that a write may raise.
func sysWrite(fd int, p []byte, _ bool) (int, error) { return syscall.Write(fd, p) }

func sysClose(fd int, _, _ bool) error { return syscall.Close(fd) }

// sysReadable reports false only if a read would have to wait.
func sysReadable(fd int) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return n != 0
}

func sysLocalAddr(fd int) (netip.AddrPort, error) {
	local, err := syscall.Getsockname(fd)
	return addrPortOf(local), err
}

// A window is the scratch space of one vectored write.
type window struct{ slices [maxSlices][]byte }

func (*window) write(fd int, slices [][]byte, socket bool) (int, error) {
	defer clear(slices)
	if !socket { // x/sys has no writev for all of these systems
		return syscall.Write(fd, slices[0])
	}
	return unix.SendmsgBuffers(fd, slices, nil, nil, 0)
}

// hasShortReads is false: kqueue does not say when urgent data will stop a read.
func hasShortReads(int) bool { return false }

func udpCalls(_ int, local syscall.Sockaddr) (datagramCalls[netip.AddrPort], error) {
	_, ipv6 := local.(*syscall.SockaddrInet6)
	return plainCalls[netip.AddrPort]{addrPortOf, func(to netip.AddrPort) (syscall.Sockaddr, error) {
		return ipSockaddr(to, ipv6)
	}}, nil
}
