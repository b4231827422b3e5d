//go:build unix && !darwin

package netio

import "syscall"

const socketFlags = syscall.SOCK_NONBLOCK | syscall.SOCK_CLOEXEC

func sysSocket(family int) (int, error) {
	return syscall.Socket(family, syscall.SOCK_STREAM|socketFlags, 0)
}
