//go:build unix && !linux && !darwin

package netio

import (
	"net/netip"
	"syscall"
)

func sysAccept(listener int, _ bool) (int, netip.AddrPort, error) {
	fd, peer, err := syscall.Accept4(listener, socketFlags)
	return fd, addrPortOf(peer), err
}

// sysUnacknowledged returns 0, for unknown.
func sysUnacknowledged(int) int { return 0 }
