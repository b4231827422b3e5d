package netio

import (
	"net/netip"
	"syscall"
)

// macOS cannot make a socket close-on-exec in one step, so forks are held off.

func sysSocket(family, kind int) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return prepare(syscall.Socket(family, kind, 0))
}

func sysAccept(listener int, _ bool) (int, netip.AddrPort, error) {
	if err := checkAccept(listener); err != nil {
		return -1, netip.AddrPort{}, err
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, peer, err := syscall.Accept(listener)
	fd, err = prepare(fd, err)
	return fd, addrPortOf(peer), err
}

func prepare(fd int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	syscall.CloseOnExec(fd)
	if err := syscall.SetNonblock(fd, true); err != nil {
		_ = syscall.Close(fd)
		return -1, err
	}
	return fd, nil
}

// sysUnacknowledged returns how much output a TCP socket holds, or 0 if unknown.
func sysUnacknowledged(fd int) int {
	n, _ := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_NWRITE)
	return n
}
