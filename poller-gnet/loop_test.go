//go:build darwin || dragonfly || freebsd || linux

package gnetpoller

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

// While gnet's loop is held up nothing is reported, so nothing else is watching.
func TestGnetsLoopDoesTheWaiting(t *testing.T) {
	bell, err := pollerkit.NewBell()
	require.NoError(t, err)
	defer bell.Close()
	p, err := New()
	require.NoError(t, err)
	defer p.Close()
	require.NoError(t, p.Register(bell.Fd(), 7))

	events := make([]core.Event, 4)
	require.NoError(t, p.(*poller).onLoop(func() {
		assert.NoError(t, bell.Ring())
		n, err := p.Wait(events, 50*time.Millisecond)
		assert.NoError(t, err)
		assert.Zero(t, n)
	}))
	n, err := p.Wait(events, 10*time.Second)
	require.NoError(t, err)
	require.Equal(t, 1, n)
	assert.Equal(t, core.Token(7), events[0].Token)
}

func TestRegisterRefusesABadDescriptor(t *testing.T) {
	p, err := New()
	require.NoError(t, err)
	defer p.Close()
	assert.Error(t, p.Register(-1, 1))
	assert.Error(t, p.Register(100_000, 1))
}
