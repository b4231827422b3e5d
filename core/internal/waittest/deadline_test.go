//go:build unix

package waittest

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestReadableFailsAtItsDeadline(t *testing.T) {
	run(t, func(co *core.Co) {
		c, _ := socket(t, co)
		must(t, c.SetReadDeadline(time.Now().Add(5*time.Millisecond)))
		assert.ErrorIs(t, core.Do(co, c.Readable()), os.ErrDeadlineExceeded)
	})
}

func TestCancelledReadLeavesNoTryAfterTheDeadline(t *testing.T) {
	for _, pause := range []func(*core.Co){settle, func(*core.Co) { time.Sleep(time.Millisecond) }} {
		run(t, func(co *core.Co) {
			c, send := socket(t, co)
			read := c.Read(make([]byte, 1))
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Millisecond, read)))
			must(t, c.SetReadDeadline(time.Now().Add(-time.Second)))
			send()
			pause(co)
			assert.ErrorIs(t, core.Do(co, read), os.ErrDeadlineExceeded)
		})
	}
}
