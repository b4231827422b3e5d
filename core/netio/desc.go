package netio

import (
	"io"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// A desc is an open descriptor. A closed bit and a count of users guard every
// system call, and the last user closes it, so no call can reach a descriptor
// that has taken over its number.
type desc struct {
	source core.Source
	state  atomic.Uint32
	fd     int32
	info   *info // set before the descriptor is shared
	flags  atomic.Uint32

	// A Conn's last read, or write, was pending. Executor only; here they take no room.
	readWaits, writeWaits bool
}

// The parts of desc.state.
const (
	shortUse = 1       // one system call of ours, which Close waits for
	longUse  = 1 << 15 // any other use, which may even call Close
	closed   = 1 << 31
)

// The bits of desc.flags. All but the first three are a Conn's.
const (
	exposed     = 1 << iota // SyscallConn has given the descriptor out
	external                // it was adopted, or a Control function has seen it
	wasBlocking             // a file that we made non-blocking, which Close undoes
	closing                 // Close or Abort has been called; a sender may still use the descriptor
	inherits                // options from a listener that others have seen
	ending                  // the end of the stream follows the output
	ended                   // it has been sent
	sendFailed              // the send queue has the error
	detached                // the old executor sends the queue until another takes over
	wrote                   // the kernel may hold output
	replied                 // no read has followed the last write of a layer
	readEnded               // a read has given io.EOF
	bulk                    // the last Borrow filled a small buffer
)

// is reports whether any of the flags is set.
func (d *desc) is(flags uint32) bool { return d.flags.Load()&flags != 0 }

func (d *desc) set(flags uint32) {
	if d.flags.Load()&flags != flags {
		d.flags.Or(flags)
	}
}

func (d *desc) clear(flags uint32) {
	if d.is(flags) {
		d.flags.And(^flags)
	}
}

// info describes a descriptor. It never changes, so connections may share one.
type info struct {
	network       string
	local, remote net.Addr
	socket        bool
	shortReads    bool // a short read shows that nothing more is waiting
	writeOnly     bool
	fileType      uint16 // the S_IFMT bits of what AdoptFD could not reopen
	original      *int   // what AdoptFD has reopened; it stays open until Close
}

// anySocket includes the sockets that AdoptFD treats as files.
func (in *info) anySocket() bool { return in.socket || in.fileType == syscall.S_IFSOCK }

func (d *desc) checkOpen() error {
	if d.state.Load()&closed != 0 || d.is(closing) {
		return net.ErrClosed
	}
	return nil
}

// acquire adds to the state, unless the descriptor is closed.
func (d *desc) acquire(use uint32) bool {
	for {
		state := d.state.Load()
		if state&closed != 0 {
			return false
		}
		if d.state.CompareAndSwap(state, state+use) {
			return true
		}
	}
}

func (d *desc) release(use uint32) {
	if d.state.Add(-use) == closed {
		_ = d.destroy() // Close has returned already
	}
}

func (d *desc) close() error {
	if !d.acquire(closed + longUse) {
		return net.ErrClosed
	}
	// Wait out the calls in flight, so that the port is free when Close returns.
	for d.state.Load()%longUse != 0 {
		runtime.Gosched()
	}
	if d.state.Add(^uint32(longUse-1)) == closed {
		return d.destroy()
	}
	d.source.Interrupt()
	return nil
}

func (d *desc) destroy() error {
	detachErr := d.source.Detach(int(d.fd))
	d.restoreMode()
	if original := d.info.original; original != nil {
		_ = sock.Close(*original) // a pipe or terminal has no error to report
	}
	if err := sysClose(int(d.fd), d.info.anySocket(), d.is(exposed|external|inherits)); err != nil {
		return err
	}
	return detachErr
}

// use calls op on the user's behalf, while the descriptor stays open.
func (d *desc) use(op func(fd int) error) error {
	if err := d.checkOpen(); err != nil {
		return err
	}
	return d.call(op)
}

// call is use for the work that goes on after a Conn's Close.
func (d *desc) call(op func(fd int) error) error {
	if !d.acquire(longUse) {
		return net.ErrClosed
	}
	defer d.release(longUse)
	return op(int(d.fd))
}

// try calls op if the descriptor may be ready in direction i, and turns EAGAIN
// into a wait.
func (d *desc) try(cx *core.Context, i core.Interest, op func(fd int) error) error {
	if !d.acquire(shortUse) {
		return net.ErrClosed
	}
	defer d.release(shortUse)
	fd := int(d.fd)
	if err := d.source.Ready(cx, fd, i); err != nil {
		return err
	}
	for {
		err := op(fd)
		switch errno, _ := err.(syscall.Errno); errno {
		case syscall.EINTR:
		case syscall.EAGAIN:
			return d.source.Wait(cx, fd, i)
		default:
			return err
		}
	}
}

// failed reports whether err is a failure to describe, not a value to pass on.
func failed(err error) bool { return err != nil && err != core.ErrPending && err != io.EOF }

// opError describes err as package net does.
func opError(op, network string, source, addr net.Addr, err error) error {
	if !failed(err) {
		return err
	}
	return &net.OpError{Op: op, Net: network, Source: source, Addr: addr, Err: named(op, err)}
}

// named says which call a bare errno came from.
func named(call string, err error) error {
	if _, bare := err.(syscall.Errno); bare {
		return os.NewSyscallError(call, sock.Portable(err))
	}
	return err
}

// mayBeShared reports whether the descriptor may have a duplicate.
func (d *desc) mayBeShared() bool { return d.is(exposed | external) }
