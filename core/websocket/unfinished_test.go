package websocket

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

// total is read while no task runs.
func total(config *Config) int { return ledgerOf(config.unfinishedLimit()).total }

// A stalling Conn gives its input, and then nothing.
type stalling struct {
	stream.Conn
	input []byte
}

func (s *stalling) PollRead(_ *core.Context, p []byte) (int, error) {
	if len(s.input) == 0 {
		return 0, core.ErrPending
	}
	n := copy(p, s.input)
	s.input = s.input[n:]
	return n, nil
}

func TestUnfinishedMessageHoldsAtMostTwiceItsSize(t *testing.T) {
	const conns = 20
	for _, size := range []int{9_000, 66_000, 140_000, 530_000} {
		for _, fragment := range []int{1000, 1 << 20} {
			t.Run(fmt.Sprint(size, " in fragments of ", fragment), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					inTask(t, func(co *core.Co) {
						var input []byte
						for op := ws.OpBinary; len(input) < size; op = ws.OpContinuation {
							input = append(input, ws.MustCompileFrame(ws.MaskFrame(ws.NewFrame(op, false, make([]byte, fragment))))...)
						}
						before := liveBytes()
						for range conns {
							a, _ := stream.Pair()
							c := newConn(co, &stalling{a, input[:size]}, new(Config), false)
							defer c.Close()
							require.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second/10, c.Read())))
						}
						assert.Less(t, (liveBytes()-before)/conns, 2*size+12_000)
					})
				})
			})
		}
	}
}

func TestSlowestUnfinishedMessagesGoFirst(t *testing.T) {
	const part = 100_000
	config := &Config{UnfinishedLimit: 4*part + 1}
	synctest.Test(t, func(t *testing.T) {
		inTask(t, func(co *core.Co) {
			var (
				peers    []*rawPeer
				messages []*core.JoinHandle[Message]
			)
			frame := ws.MustCompileFrame(ws.MaskFrame(ws.NewBinaryFrame(make([]byte, 3*part))))
			for range 4 {
				c, peer := newRawPeer(t, co, config, false)
				defer c.Close()
				peers, messages = append(peers, peer), append(messages, core.Spawn(co.Context(), c.Read()))
				peer.write(frame[:part])
				peer.sleep(time.Second)
			}
			peers[1].write(frame[part : part+1]) // a trickle is no progress
			peers[0].write(frame[part : 2*part])
			peers[0].sleep(time.Second)

			assert.Equal(t, TryAgainLater, peers[1].closeCode())
			assert.ErrorContains(t, core.Do(co, messages[1]), "slowest")
			assert.Equal(t, 4*part, total(config))
			require.NoError(t, peers[2].Close())
			require.Error(t, core.Do(co, messages[2]))
			peers[0].write(frame[2*part:])
			require.NoError(t, core.Do(co, messages[0]))
			assert.Equal(t, part, total(config))
		})
	})
	assert.Zero(t, total(config))
}

func TestOneMessageMayExceedTheUnfinishedLimit(t *testing.T) {
	config := &Config{UnfinishedLimit: 1000}
	inBothRoles(t, config, func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer) {
		message := core.Spawn(co.Context(), c.Read())
		peer.send(ws.NewBinaryFrame(make([]byte, 1<<20)))
		assert.NoError(t, core.Do(co, message))
		assert.Zero(t, total(config))
	})
}
