//go:build unix

package stream

import (
	"net"
	"syscall"
)

// rawTCP returns nil unless c is a TCP socket.
func rawTCP(c Conn) syscall.RawConn {
	sc, ok := c.(syscall.Conn)
	if _, tcp := localAddr(c).(*net.TCPAddr); !ok || !tcp {
		return nil
	}
	raw, _ := sc.SyscallConn() // nil on an error
	return raw
}

// onTCP calls f with c's descriptor, if c is an open TCP socket.
func onTCP(c Conn, f func(fd int)) {
	if raw := rawTCP(c); raw != nil {
		_ = raw.Control(func(fd uintptr) { f(int(fd)) }) // it fails only if c is closed
	}
}

// resetOnClose has Close send a reset in place of the end of stream.
func resetOnClose(c Conn) {
	onTCP(c, func(fd int) {
		_ = syscall.SetsockoptLinger(fd, syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1})
	})
}

// delivery gives delivered for anything but TCP, where the peer has what was written.
func delivery(c Conn) (state deliveryState) {
	onTCP(c, func(fd int) {
		if n, err := unacknowledged(fd); err != nil {
			state = unknown
		} else if n > 0 {
			state = underWay
		}
	})
	return state
}
