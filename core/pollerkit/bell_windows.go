package pollerkit

import (
	"os"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// bellEnds returns a TCP connection, since WSAPoll waits only for sockets.
func bellEnds() (r, w int, err error) {
	r, w, err = sock.Pair()
	return r, w, os.NewSyscallError("socketpair", err)
}
