//go:build unix

package netio

import (
	"syscall"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

func sysDup(fd int) (int, error) { return sock.Dup(fd) }

func setReusePort(fd int) error {
	return sock.SetsockoptInt(fd, syscall.SOL_SOCKET, reusePortOption, 1)
}
