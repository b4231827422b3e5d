package pollerkit

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/rouse-rt/rouse/core"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestBridgeIsAQueueThatMergesByToken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := NewBridge()
		var model []core.Event
		t.Repeat(map[string]func(*rapid.T){
			"post": func(t *rapid.T) {
				e := core.Event{
					Token: core.Token(rapid.IntRange(0, 12).Draw(t, "token")),
					Ready: core.Interest(rapid.IntRange(1, 7).Draw(t, "ready")),
				}
				b.Post(e)
				for i := range model {
					if model[i].Token == e.Token {
						model[i].Ready |= e.Ready
						return
					}
				}
				model = append(model, e)
			},
			"wait": func(t *rapid.T) {
				events := make([]core.Event, rapid.IntRange(1, 3).Draw(t, "room"))
				n, err := b.Wait(events, 0)
				require.NoError(t, err)
				require.Equal(t, min(len(events), len(model)), n)
				for i := range n {
					require.Equal(t, model[i], events[i])
				}
				model = model[n:]
			},
		})
	})
}

func TestBridgeStaysSmallWhileTheExecutorLags(t *testing.T) {
	const tokens = 100
	b, events := NewBridge(), make([]core.Event, 1)
	for i := range 200_000 {
		b.Post(core.Event{Token: core.Token(i % tokens), Ready: core.Readable})
		if i%10 == 9 { // it takes some, but never catches up
			_, err := b.Wait(events, 0)
			require.NoError(t, err)
		}
	}
	assert.LessOrEqual(t, len(b.ready), tokens)
	assert.LessOrEqual(t, cap(b.order), 4*tokens)
}

func TestBridgeFailsAfterItsLastEvent(t *testing.T) {
	b, events, died := NewBridge(), make([]core.Event, 4), errors.New("died")
	b.Post(core.Event{Token: 1, Ready: core.Readable})
	b.Fail(died)
	n, err := b.Wait(events, -1)
	require.NoError(t, err)
	assert.Equal(t, 1, n)
	_, err = b.Wait(events, -1)
	assert.ErrorIs(t, err, died)
}

func TestBridgeTimeoutIsExactWhateverCameBefore(t *testing.T) {
	for _, earlier := range []time.Duration{time.Second, time.Minute, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			b, events := NewBridge(), make([]core.Event, 1)
			time.AfterFunc(time.Millisecond, func() { assert.NoError(t, b.Notify()) })
			_, err := b.Wait(events, earlier)
			require.NoError(t, err)
			start := time.Now()
			_, err = b.Wait(events, time.Minute)
			require.NoError(t, err)
			assert.Equal(t, time.Minute, time.Since(start))
		})
	}
}

type dying struct {
	core.Poller
	err    error
	closed bool
}

func (d *dying) Wait([]core.Event, time.Duration) (int, error) { return 0, d.err }
func (d *dying) Notify() error                                 { return nil }
func (d *dying) Close() error                                  { d.closed = true; return nil }

func TestThreadedPassesOnAFailure(t *testing.T) {
	inner := &dying{err: errors.New("died")}
	p := Threaded(inner)
	_, err := p.Wait(make([]core.Event, 1), -1)
	assert.ErrorIs(t, err, inner.err)
	require.NoError(t, p.Close())
	assert.True(t, inner.closed)
}
