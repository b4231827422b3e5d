//go:build darwin || (linux && (amd64 || arm64 || loong64 || riscv64))

package netpollpoller

import (
	"log"
	"runtime/debug"
	"testing"
	"time"

	"github.com/cloudwego/netpoll"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

func TestMain(m *testing.M) {
	// On any machine, every poller and server of these tests shares one loop.
	if err := netpoll.Configure(netpoll.Config{PollerNum: 1}); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// While netpoll's loop is held up nothing is reported, so nothing else is watching.
func TestNetpollsLoopDoesTheWaiting(t *testing.T) {
	bell, err := pollerkit.NewBell()
	require.NoError(t, err)
	defer bell.Close()
	p, err := New()
	require.NoError(t, err)
	defer p.Close()
	require.NoError(t, p.Register(bell.Fd(), 7))
	neighbour, err := open()
	require.NoError(t, err)
	defer neighbour.Close()

	events := make([]core.Event, 4)
	require.NoError(t, neighbour.onLoop(func() error {
		assert.Contains(t, string(debug.Stack()), "cloudwego/netpoll.(*defaultPoll).Wait")
		assert.NoError(t, bell.Ring())
		n, err := p.Wait(events, 50*time.Millisecond)
		assert.NoError(t, err)
		assert.Zero(t, n)
		return neighbour.bell.Clear()
	}))
	n, err := p.Wait(events, 10*time.Second)
	require.NoError(t, err)
	require.Equal(t, 1, n)
	assert.Equal(t, core.Token(7), events[0].Token)
}
