//go:build linux && !race

package syscallpoller_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

func TestAllocWait(t *testing.T) {
	for name, newPoller := range map[string]func() (core.Poller, error){"direct": syscallpoller.New, "threaded": newThreaded} {
		t.Run(name, func(t *testing.T) {
			p, err := newPoller()
			require.NoError(t, err)
			defer p.Close()
			bell, err := pollerkit.NewBell()
			require.NoError(t, err)
			defer bell.Close()
			require.NoError(t, p.Register(bell.Fd(), 1))

			// The helper runs once Wait has parked: AllocsPerRun leaves one processor.
			jobs := make(chan func() error, 1)
			defer close(jobs)
			go func() {
				for job := range jobs {
					assert.NoError(t, job())
				}
			}()
			events, notify, ring := make([]core.Event, 8), p.Notify, bell.Ring
			wait := func(timeout time.Duration, want int) {
				if n, err := p.Wait(events, timeout); n != want || err != nil {
					t.Errorf("Wait(%v) = %d, %v; want %d events", timeout, n, err, want)
				}
			}
			assert.Zero(t, testing.AllocsPerRun(50, func() {
				wait(0, 0)
				wait(time.Microsecond, 0)
				jobs <- notify
				wait(time.Hour, 0)
				jobs <- ring
				wait(-1, 1)
				require.NoError(t, bell.Clear())
			}))
		})
	}
}
