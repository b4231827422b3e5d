//go:build unix && !darwin

package netio

import "syscall"

const socketFlags = syscall.SOCK_NONBLOCK | syscall.SOCK_CLOEXEC

func sysSocket(family int) (int, error) {
	return syscall.Socket(family, syscall.SOCK_STREAM|socketFlags, 0)
}

func sysAccept(fd int) (int, syscall.Sockaddr, error) { return syscall.Accept4(fd, socketFlags) }
