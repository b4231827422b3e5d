//go:build unix && !linux

package pollertest

import (
	"os"

	"golang.org/x/sys/unix"
)

// signalThreads signals a thread of the kernel's choice.
func signalThreads(sig unix.Signal) {
	_ = unix.Kill(os.Getpid(), sig) // a process may always signal itself
}
