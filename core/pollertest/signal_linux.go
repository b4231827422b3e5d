package pollertest

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// signalThreads signals every thread, so the one that waits is among them.
func signalThreads(sig unix.Signal) {
	_ = unix.Kill(os.Getpid(), sig) // all that can be done without /proc
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if tid, err := strconv.Atoi(thread.Name()); err == nil {
			_ = unix.Tgkill(os.Getpid(), tid, sig) // the thread may have ended
		}
	}
}
