package pollerkit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

func TestPollFailsAWaitForWhatItCannotPoll(t *testing.T) {
	// Linux gives POLLNVAL for O_PATH, as macOS does for /dev/tty.
	fd, err := unix.Open(t.TempDir(), unix.O_PATH|unix.O_CLOEXEC, 0)
	require.NoError(t, err)
	defer unix.Close(fd)
	p, err := pollerkit.NewPoll()
	require.NoError(t, err)
	defer p.Close()

	require.NoError(t, p.Register(fd, 7))
	require.NoError(t, p.Arm(fd, 7, core.Readable))
	events := make([]core.Event, 2)
	n, err := p.Wait(events, time.Minute)
	require.NoError(t, err)
	assert.Equal(t, []core.Event{{Token: 7, Ready: core.Readable | core.Writable}}, events[:n])
	assert.ErrorIs(t, p.Arm(fd, 7, core.Readable), unix.EINVAL)

	require.NoError(t, p.Deregister(fd))
	require.NoError(t, p.Register(fd, 8))
	assert.NoError(t, p.Arm(fd, 8, core.Readable), "the number's next owner starts afresh")
}
