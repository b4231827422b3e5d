//go:build unix

package pollertest

import (
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// busyLimit is how long a timer and a round trip may take beside a busy task.
const busyLimit = moment

func (f fixture) socketPair() (end, end) {
	f.t.Helper()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	f.must(err, "socketpair")
	return f.own(fds[0]), f.own(fds[1])
}

func (f fixture) pipe() (r, w end) {
	f.t.Helper()
	var fds [2]int
	f.must(unix.Pipe(fds[:]), "pipe")
	return f.own(fds[0]), f.own(fds[1])
}

// asStdin makes descriptor 0 a duplicate of e until the test ends.
func (f fixture) asStdin(e end) {
	f.t.Helper()
	saved, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	f.must(err, "saving standard input")
	f.t.Cleanup(func() {
		f.must(unix.Dup2(saved, 0), "restoring standard input")
		f.must(unix.Close(saved), "close")
	})
	f.must(unix.Dup2(e.fd, 0), "dup2")
}

func closeOnExec(fd int) { unix.CloseOnExec(fd) }

// dupAs gives the duplicate a free number, unless somebody has been quicker.
func dupAs(fd, free int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, free) }

// descriptors lists the open ones. New descriptors take the lowest free number,
// so a long run of closed ones is the end.
func descriptors() (open []int) {
	for fd, last := 0, 0; fd < last+1024; fd++ {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil {
			open, last = append(open, fd), fd
		}
	}
	return open
}

// inherited starts a child, and lists those of fds that are open in it.
func (f fixture) inherited(fds []int) string {
	f.t.Helper()
	child := exec.Command("/bin/sh", "-c", `for fd; do if [ -e /dev/fd/$fd ]; then printf ' %s' $fd; fi; done`, "sh")
	for _, fd := range fds {
		child.Args = append(child.Args, strconv.Itoa(fd))
	}
	out, err := child.Output()
	f.must(err, "starting a child process")
	return string(out)
}

func cpuTime() time.Duration {
	var u unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &u) // fails only for a bad argument
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// signalStorm interrupts the process's system calls until stop is called. Go
// handles SIGURG, and makes nothing of a stray one.
func signalStorm() (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			signalThreads(unix.SIGURG)
			select {
			case <-quit:
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	return func() { close(quit); <-done }
}
