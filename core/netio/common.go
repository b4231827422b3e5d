package netio

import (
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// This file has the methods that every kind of descriptor offers.

// SetDeadline sets the time after which operations fail with
// os.ErrDeadlineExceeded, those that are waiting too. The zero time means never.
func (d *desc) SetDeadline(t time.Time) error {
	if err := d.SetReadDeadline(t); err != nil {
		return err
	}
	return d.SetWriteDeadline(t)
}

// SetReadDeadline is SetDeadline for reads and accepts.
func (d *desc) SetReadDeadline(t time.Time) error { return d.setDeadline(core.Readable, t) }

// SetWriteDeadline is SetDeadline for writes.
func (d *desc) SetWriteDeadline(t time.Time) error { return d.setDeadline(core.Writable, t) }

func (d *desc) setDeadline(i core.Interest, t time.Time) error {
	if err := d.checkOpen(); err != nil {
		return d.localError("set", err)
	}
	d.source.SetDeadline(i, t)
	return nil
}

// Detach takes the descriptor off its executor. It goes to the next one that uses
// it, so call it when no task is waiting.
func (d *desc) Detach() error { return d.localError("detach", d.use(d.source.Detach)) }

// SyscallConn gives access to the descriptor, for socket options and the like.
// Its Read and Write never wait: they fail with EAGAIN if their function is not
// done after one call.
func (d *desc) SyscallConn() (syscall.RawConn, error) {
	d.set(exposed)
	return rawConn{d}, nil
}

func (d *desc) localError(op string, err error) error {
	return opError(op, d.info.network, nil, d.info.local, err)
}

type rawConn struct{ d *desc }

func (c rawConn) Control(f func(fd uintptr)) error {
	return c.call("raw-control", func(fd uintptr) bool { f(fd); return true })
}

func (c rawConn) Read(f func(fd uintptr) bool) error  { return c.call("raw-read", f) }
func (c rawConn) Write(f func(fd uintptr) bool) error { return c.call("raw-write", f) }

func (c rawConn) call(op string, f func(fd uintptr) bool) error {
	return c.d.localError(op, c.d.use(func(fd int) error {
		if !f(uintptr(fd)) {
			return syscall.EAGAIN
		}
		return nil
	}))
}
