//go:build unix

package netio

import (
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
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
	conn.set(foreign)
	return conn, nil
}

func socketInfo(fd int, c net.Conn) *info {
	local := c.LocalAddr()
	return &info{network: local.Network(), local: local, remote: c.RemoteAddr(), socket: true, shortReads: hasShortReads(fd)}
}

// AdoptFile is [AdoptFD] for a file, which it closes. After an error the file is
// still open.
func AdoptFile(f *os.File) (*Conn, error) { return adoptFile(f, AdoptFD) }

func adoptFile(f *os.File, adopt func(fd int, name string) (*Conn, error)) (*Conn, error) {
	fd, err := duplicate(f, anyKind)
	if err != nil {
		return nil, err
	}
	c, err := adopt(fd, f.Name())
	if err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	_ = f.Close() // the file lives on in fd
	return c, nil
}

// AdoptFD takes over any descriptor that can be read or written: a pipe, a tty,
// inotify. The name appears in errors and addresses. A regular file is always
// ready, and its executor waits for the disk. macOS does not report the end of a
// named pipe.
//
// On Linux a pipe or terminal is opened a second time if it can be, and its mode
// is left alone. So is /dev/tty on macOS, which can be polled only under the
// terminal's own name. Any other descriptor is non-blocking until Close, and so
// are its duplicates.
func AdoptFD(fd int, name string) (*Conn, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, adoptError(name, named("fstat", err))
	}
	if own, ok := reopen(fd, &stat); ok {
		c, err := newFileConn(own, name)
		if err != nil {
			_ = syscall.Close(own)
			return nil, err
		}
		c.info.original = &fd
		return c, nil
	}
	c, err := newFileConn(fd, name)
	if err != nil {
		return nil, err
	}
	c.set(foreign)
	c.info.fileType = uint16(stat.Mode & unix.S_IFMT)
	return c, nil
}

// newFileConn leaves fd open after an error.
func newFileConn(fd int, name string) (*Conn, error) {
	flags, err := setNonblock(fd)
	if err != nil {
		return nil, adoptError(name, named("fcntl", err))
	}
	addr := fileAddr(name)
	c := newConn(fd, &info{network: addr.Network(), local: addr, remote: addr, writeOnly: flags&unix.O_ACCMODE == unix.O_WRONLY})
	c.noteMode(flags)
	return c, nil
}

func adoptError(name string, err error) error {
	addr := fileAddr(name)
	return opError("adopt", addr.Network(), nil, addr, err)
}

// Pipe returns the two ends of a new pipe.
func Pipe() (r, w *Conn, err error) {
	rf, wf, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer rf.Close()
	defer wf.Close()
	if r, err = adoptFile(rf, newFileConn); err != nil {
		return nil, nil, err
	}
	if w, err = adoptFile(wf, newFileConn); err != nil {
		_ = r.Close()
		return nil, nil, err
	}
	return r, w, nil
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
			if got, _ := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_TYPE); got != kind {
				err = fmt.Errorf("netio: cannot adopt a %T: it is the wrong kind of socket", v)
				return
			}
		}
		dup, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
	}); closed != nil {
		return -1, closed
	}
	return dup, named("dup", err)
}
