package websocket

import (
	"os"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

const interval = 30 * time.Second

func TestNoIntervalPassesWithoutAPing(t *testing.T) {
	for name, c := range map[string]struct {
		reads  bool
		answer ws.Frame
	}{
		"idle":                        {true, ws.NewPongFrame(nil)},
		"the peer only sends":         {true, ws.NewTextFrame(nil)},
		"the handler awaits no reads": {false, ws.NewPongFrame(nil)},
	} {
		t.Run(name, func(t *testing.T) {
			inBothRoles(t, new(Config), func(t *testing.T, co *core.Co, conn *Conn, peer *rawPeer) {
				if c.reads {
					readToEnd(co, conn)
				}
				for range 10 {
					last := time.Now()
					require.Equal(t, ws.OpPing, peer.next().Header.OpCode)
					require.LessOrEqual(t, time.Since(last), interval)
					peer.send(c.answer)
				}
			})
		})
	}
}

func TestAnswersThatWaitedForAReadCount(t *testing.T) {
	inBothRoles(t, new(Config), func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer) {
		for range 10 {
			peer.next()
			peer.send(ws.NewPongFrame(nil))
		}
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(interval/2, c.Read())))
	})
}

func TestSilentPeerHasAnIntervalToAnswer(t *testing.T) {
	inBothRoles(t, new(Config), func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer) {
		reading := readToEnd(co, c)
		peer.next()
		asked := time.Now()
		assert.ErrorIs(t, core.Do(co, reading), os.ErrDeadlineExceeded)
		assert.Equal(t, interval, time.Since(asked))
	})
}

func TestHeartbeatKeepsNoForgottenClient(t *testing.T) {
	inTask(t, func(co *core.Co) {
		a, _ := stream.Pair()
		forgotten := weak.Make(newConn(co, a, new(Config), true))
		runtime.GC()
		assert.Nil(t, forgotten.Value())
	})
}

func TestPingsOfAStormAreSpread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inTask(t, func(co *core.Co) {
			var first future.Group[time.Duration]
			defer first.Close()
			start := time.Now()
			for range 400 {
				first.Spawn(co.Context(), core.Async(func(co *core.Co) (time.Duration, error) {
					c, peer := newRawPeer(t, co, new(Config), false)
					defer c.Close()
					peer.next()
					return time.Since(start), nil
				}))
			}
			perSecond := make([]int, interval/time.Second+1)
			for range 400 {
				after, err := core.Await(co, first.Next())
				require.NoError(t, err)
				perSecond[after/time.Second]++
			}
			assert.Less(t, slices.Max(perSecond), 80, "27 are expected")
		})
	})
}
