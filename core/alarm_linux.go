package core

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A kernelAlarm is a timerfd. While any timer of Go's is pending, each sleep in
// Go's poller starts and cancels a kernel timer: 3% of a lone request's cost.
type kernelAlarm struct {
	fd      int
	file    *os.File // owns fd
	ringing sync.WaitGroup
}

func newKernelAlarm(ring func()) alarm {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return newTimerAlarm(ring) // out of descriptors
	}
	a := &kernelAlarm{fd: fd, file: os.NewFile(uintptr(fd), "timerfd")}
	a.ringing.Go(func() {
		for expirations := make([]byte, 8); ; ring() {
			if _, err := a.file.Read(expirations); err != nil {
				return
			}
		}
	})
	return a
}

func (a *kernelAlarm) set(d time.Duration) {
	_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) // fails only on bad arguments
}

func (a *kernelAlarm) close() {
	_ = a.file.Close() // ends the Read
	a.ringing.Wait()
}
