//go:build darwin || dragonfly || freebsd || linux

package gnetpoller

import (
	"os"
	"testing"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"
)

// refusesWrite fails to add a write filter, as kqueue may.
type refusesWrite struct {
	errno   error
	reading bool
}

func (r *refusesWrite) AddReadWrite(*netpoll.PollAttachment, bool) error {
	return os.NewSyscallError("kevent add", r.errno)
}

func (r *refusesWrite) AddRead(_ *netpoll.PollAttachment, edgeTriggered bool) error {
	r.reading = edgeTriggered
	return nil
}

func TestWatchFallsBackToReading(t *testing.T) {
	for errno, want := range map[error]error{unix.EPIPE: nil, unix.EINVAL: nil, unix.ENOMEM: unix.ENOMEM, unix.ENOSPC: unix.ENOSPC} {
		loop := &refusesWrite{errno: errno}
		assert.ErrorIs(t, watch(loop, new(netpoll.PollAttachment)), want, errno)
		assert.Equal(t, want == nil, loop.reading, errno)
	}
}
