package core

import (
	"os"
	"runtime/metrics"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A kernelAlarm is a timerfd. While any timer of Go's is pending, each sleep in
// Go's poller starts and cancels a kernel timer: 3% of a lone request's cost.
type kernelAlarm struct {
	fd       int
	file     *os.File // owns fd
	ringing  sync.WaitGroup
	cpuAtSet time.Duration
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
	a.cpuAtSet = cpuTime()
	_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) // fails only on bad arguments
}

// unstarved gives only the CPU time that was used, if another goroutine wants a CPU.
// One that sleeps or is in a blocking call does not.
func (a *kernelAlarm) unstarved(d time.Duration) time.Duration {
	used := cpuTime() - a.cpuAtSet
	if used >= d {
		return d
	}
	states := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	if metrics.Read(states); states[0].Value.Uint64()+states[1].Value.Uint64() > 1 {
		return used
	}
	return d
}

func cpuTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // fails only on bad arguments
	return time.Duration(t.Nano())
}

func (a *kernelAlarm) close() {
	_ = a.file.Close() // ends the Read
	a.ringing.Wait()
}
