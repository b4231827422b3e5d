package netio

import (
	"fmt"
	"io"
	"net"
	"syscall"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// AdoptListener takes over a TCP or Unix listener of package net, and closes the
// original. After an error the original is still open. A Unix listener's socket
// file is left for the caller to remove.
func AdoptListener(ln net.Listener) (*Listener, error) {
	fd, err := duplicate(ln, syscall.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	if ln, ok := ln.(*net.UnixListener); ok {
		ln.SetUnlinkOnClose(false)
	}
	_ = ln.Close() // the socket lives on in fd
	return newListener(fd, ln.Addr()), nil
}

// AdoptConn takes over a TCP or Unix stream connection of package net, and
// closes the original. After an error the original is still open.
func AdoptConn(c net.Conn) (*Conn, error) {
	fd, err := duplicate(c, syscall.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	_ = c.Close() // the socket lives on in fd
	conn := newConn(fd, socketInfo(fd, c))
	conn.set(external)
	return conn, nil
}

func socketInfo(fd int, c net.Conn) *info {
	local := c.LocalAddr()
	return &info{network: local.Network(), local: local, remote: c.RemoteAddr(), socket: true, shortReads: hasShortReads(fd)}
}

func adoptError(name string, err error) error {
	addr := fileAddr(name)
	return opError("adopt", addr.Network(), nil, addr, err)
}

const anyKind = -1

// duplicate copies v's descriptor, if it is a socket of the given kind. Go's
// poller watches the original, and only closing it ends that.
func duplicate(v io.Closer, kind int) (dup int, err error) {
	sc, ok := v.(syscall.Conn)
	if !ok {
		return -1, fmt.Errorf("netio: cannot adopt a %T: it has no descriptor of its own", v)
	}
	raw, err := sc.SyscallConn()
	if err != nil {
		return -1, err
	}
	if closed := raw.Control(func(fd uintptr) {
		if kind != anyKind {
			if got, _ := sock.GetsockoptInt(int(fd), syscall.SOL_SOCKET, sock.OptionType); got != kind {
				err = fmt.Errorf("netio: cannot adopt a %T: it is the wrong kind of socket", v)
				return
			}
		}
		dup, err = sysDup(int(fd))
	}); closed != nil {
		return -1, closed
	}
	return dup, named("dup", err)
}
