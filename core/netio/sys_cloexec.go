//go:build unix && !darwin

package netio

import "syscall"

const socketFlags = syscall.SOCK_NONBLOCK | syscall.SOCK_CLOEXEC

func sysSocket(family, kind int) (int, error) {
	return syscall.Socket(family, kind|socketFlags, 0)
}
