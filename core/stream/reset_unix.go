//go:build unix

package stream

import "syscall"

// resetOnClose has a TCP socket send a reset in place of the end of stream. Other
// connections have no such thing, so errors are ignored.
func resetOnClose(c Conn) {
	sc, ok := c.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := sc.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptLinger(int(fd), syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1})
		})
	}
}
