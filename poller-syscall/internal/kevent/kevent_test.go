package kevent_test

import (
	"math"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/poller-syscall/internal/kevent"
)

// kernel applies changes as kqueue(2) describes.
type kernel struct {
	filters map[kevent.Change]bool
	refuse  map[bool]error // by Change.Write
	calls   int
}

func (k *kernel) apply(changes ...kevent.Change) error {
	k.calls++
	for _, c := range changes {
		filter := kevent.Change{Fd: c.Fd, Write: c.Write}
		switch {
		case c.Delete && !k.filters[filter]:
			return os.NewSyscallError("kevent", syscall.ENOENT)
		case c.Delete:
			delete(k.filters, filter)
		case k.refuse[c.Write] != nil:
			return k.refuse[c.Write]
		default:
			k.filters[filter] = true
		}
	}
	return nil
}

func TestChanges(t *testing.T) {
	read, write := kevent.Change{Fd: 7}, kevent.Change{Fd: 7, Write: true}
	for name, c := range map[string]struct {
		refuse map[bool]error
		want   map[kevent.Change]bool
		calls  int
		err    error
	}{
		"socket":          {want: map[kevent.Change]bool{read: true, write: true}, calls: 1},
		"widowed pipe":    {refuse: map[bool]error{true: syscall.EPIPE}, want: map[kevent.Change]bool{read: true}, calls: 2},
		"no write filter": {refuse: map[bool]error{true: syscall.EINVAL}, want: map[kevent.Change]bool{read: true}, calls: 2},
		"not open":        {refuse: map[bool]error{false: syscall.EBADF}, want: map[kevent.Change]bool{}, calls: 2, err: syscall.EBADF},
	} {
		t.Run(name, func(t *testing.T) {
			k := &kernel{filters: map[kevent.Change]bool{}, refuse: c.refuse}
			require.ErrorIs(t, kevent.Register(k.apply, 7), c.err)
			assert.Equal(t, c.want, k.filters)
			assert.Equal(t, c.calls, k.calls)
			require.NoError(t, kevent.Deregister(k.apply, 7))
			assert.Empty(t, k.filters)
		})
	}
}

func TestDeregisterPassesOnOtherErrors(t *testing.T) {
	err := kevent.Deregister(func(...kevent.Change) error { return syscall.EBADF }, 7)
	assert.ErrorIs(t, err, syscall.EBADF)
}

func TestReady(t *testing.T) {
	const all = core.Readable | core.Writable | core.Hangup
	for e, want := range map[kevent.Event]core.Interest{
		{}:                         core.Readable | core.Hangup,
		{Write: true}:              core.Writable,
		{Ended: true}:              all,
		{Write: true, Ended: true}: all,
	} {
		assert.Equal(t, want, e.Ready(), "%+v", e)
	}
}

func TestTimeout(t *testing.T) {
	assert.Negative(t, kevent.Timeout(math.MinInt64, time.Hour))
	assert.Equal(t, 2*time.Second, kevent.Timeout(3*time.Second, time.Second))
	assert.Zero(t, kevent.Timeout(time.Second, 3*time.Second))
	assert.Equal(t, 24*time.Hour, kevent.Timeout(math.MaxInt64, 0))
}

func TestRegisterDoesNotHideAShortageOfMemory(t *testing.T) {
	var last []kevent.Change
	err := kevent.Register(func(changes ...kevent.Change) error {
		if last = changes; len(changes) == 2 && !changes[0].Delete {
			return syscall.ENOMEM
		}
		return nil
	}, 3)
	assert.ErrorIs(t, err, syscall.ENOMEM)
	assert.Equal(t, kevent.Change{Fd: 3, Delete: true}, last[0])
}
