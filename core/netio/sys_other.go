//go:build !linux

package netio

import (
	"net/netip"
	"syscall"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// sysReadable reports false only if a read would have to wait.
func sysReadable(fd int) bool {
	n, _ := sock.Poll([]sock.PollFd{sock.NewPollFd(fd, sock.POLLIN)}, 0)
	return n != 0
}

func sysLocalAddr(fd int) (netip.AddrPort, error) {
	local, err := sock.Getsockname(fd)
	return addrPortOf(local), err
}

// hasShortReads is false: kqueue and WSAPoll do not say when urgent data will stop a read.
func hasShortReads(int) bool { return false }

func udpCalls(_ int, local syscall.Sockaddr) (datagramCalls[netip.AddrPort], error) {
	_, ipv6 := local.(*syscall.SockaddrInet6)
	return plainUDPCalls(ipv6), nil
}

func plainUDPCalls(ipv6 bool) datagramCalls[netip.AddrPort] {
	return plainCalls[netip.AddrPort]{addrPortOf, func(to netip.AddrPort) (syscall.Sockaddr, error) {
		return ipSockaddr(to, ipv6)
	}}
}
