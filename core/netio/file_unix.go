//go:build unix

package netio

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// AdoptFile is [AdoptFD] for a file, which it closes. After an error the file is
// still open. Windows gives errors.ErrUnsupported.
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
// named pipe, and Windows can adopt only a socket.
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
	c.set(external)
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

// Pipe returns the two ends of a new pipe. Windows gives errors.ErrUnsupported.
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

func (l *Listener) file() (*os.File, error) {
	fd, err := duplicate(l, anyKind)
	if err != nil {
		return nil, err
	}
	l.unlink.Do(func() {})
	return os.NewFile(uintptr(fd), l.info.network+":"+l.info.local.String()), nil
}
