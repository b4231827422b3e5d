package netio

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

func unsupported(what string) error {
	return fmt.Errorf("netio: %s on Windows: %w", what, errors.ErrUnsupported)
}

// AdoptFile gives errors.ErrUnsupported: WSAPoll waits only for sockets.
func AdoptFile(*os.File) (*Conn, error) { return nil, unsupported("AdoptFile") }

// AdoptFD takes over the handle of a socket. The name appears in errors and
// addresses. Any other handle gives errors.ErrUnsupported.
func AdoptFD(fd int, name string) (*Conn, error) {
	if _, err := sock.GetsockoptInt(fd, syscall.SOL_SOCKET, sock.OptionType); err != nil {
		return nil, adoptError(name, unsupported("a handle that is not a socket"))
	}
	if err := sock.SetNonblock(fd); err != nil {
		return nil, adoptError(name, named("ioctlsocket", err))
	}
	addr := fileAddr(name)
	return newConn(fd, &info{network: addr.Network(), local: addr, remote: addr, fileType: syscall.S_IFSOCK}), nil
}

// Pipe gives errors.ErrUnsupported: WSAPoll waits only for sockets.
func Pipe() (r, w *Conn, err error) { return nil, nil, unsupported("Pipe") }

// file fails, since an os.File would close a socket with the wrong call.
func (*Listener) file() (*os.File, error) { return nil, unsupported("Listener.File") }
