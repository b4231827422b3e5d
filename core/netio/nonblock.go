//go:build unix

package netio

import (
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// O_NONBLOCK is common to all duplicates of a descriptor, in any process, and
// os.File.Fd is enough to clear it. So a call says MSG_DONTWAIT where it can.
// Failing that, on a descriptor that may have a duplicate, it sets the flag again
// first, and tells Go's scheduler in case the flag is cleared in between.

// needsNonblock reports whether a read or write has to see to O_NONBLOCK first.
func (d *desc) needsNonblock() bool {
	return (!hasDontWait || !d.info.anySocket()) && d.mayBeShared()
}

func (d *desc) readFD(fd int, p []byte) (int, error) {
	if d.needsNonblock() {
		return d.nonblocking(fd, func() (int, error) { return sysRead(fd, p, d.info.anySocket()) })
	}
	return sysRead(fd, p, d.info.anySocket())
}

func (d *desc) writeFD(fd int, p []byte) (int, error) {
	if d.needsNonblock() {
		return d.nonblocking(fd, func() (int, error) { return sysWrite(fd, p, d.info.anySocket()) })
	}
	return sysWrite(fd, p, d.info.anySocket())
}

func (d *desc) writevFD(fd int, w *window, slices [][]byte) (int, error) {
	if d.needsNonblock() {
		return d.nonblocking(fd, func() (int, error) { return w.write(fd, slices, d.info.anySocket()) })
	}
	return w.write(fd, slices, d.info.anySocket())
}

// modeLock keeps the Close of one adopted file from restoring blocking mode just
// as a call on a duplicate begins.
var modeLock sync.RWMutex

// nonblocking sets O_NONBLOCK and makes the call.
func (d *desc) nonblocking(fd int, call func() (int, error)) (int, error) {
	// Only files take the lock, and not those that may wait for a disk.
	if t := d.info.fileType; !d.info.socket && t != unix.S_IFREG && t != unix.S_IFBLK {
		modeLock.RLock()
		defer modeLock.RUnlock()
	}
	flags, err := setNonblock(fd)
	if err != nil {
		return 0, err
	}
	d.noteMode(flags)
	return call()
}

// setNonblock returns the flags that fd had.
func setNonblock(fd int) (int, error) {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err == nil && flags&unix.O_NONBLOCK == 0 {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags|unix.O_NONBLOCK)
	}
	return flags, err
}

// noteMode has Close undo a change to a file. Each duplicate undoes its own, so
// the mode is back after the last Close, in whatever order they come.
func (d *desc) noteMode(oldFlags int) {
	if !d.info.socket && oldFlags&unix.O_NONBLOCK == 0 {
		d.set(wasBlocking)
	}
}

func (d *desc) restoreMode() {
	if d.is(wasBlocking) {
		modeLock.Lock()
		defer modeLock.Unlock()
		_ = syscall.SetNonblock(int(d.fd), false) // it worked the other way
	}
}
