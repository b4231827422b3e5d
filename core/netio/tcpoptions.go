package netio

import (
	"cmp"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// setTCPDefaults gives a socket the options that package net would. Like net, it
// ignores failures: they mean that the peer is gone, which the next call reports.
func setTCPDefaults(fd int, keepAlive time.Duration) {
	_ = sock.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1)
	if keepAlive < 0 {
		return
	}
	const interval, probes = 15, 9
	idle := (cmp.Or(keepAlive, interval*time.Second)-1)/time.Second + 1
	_ = sock.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_KEEPALIVE, 1)
	values := [...]int{int(idle), interval, probes}
	for i, option := range keepAliveOptions {
		_ = sock.SetsockoptInt(fd, syscall.IPPROTO_TCP, option, values[i])
	}
}
