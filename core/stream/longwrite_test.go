package stream_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestTwoWritesOfOneTaskBothFinish(t *testing.T) {
	for size := 128 << 10; size < 2<<20; size += 240 << 10 {
		inBubble(t, func(t *testing.T, co *core.Co) {
			c, peer := securePair(t, co)
			s, got := stream.New(c), core.Spawn(co.Context(), readAll(peer))
			await(t, co, future.Join(s.WriteAll(make([]byte, size)), s.WriteAll([]byte("ping"))))
			await(t, co, s.Shutdown())
			assert.Len(t, await(t, co, got), size+4)
		})
	}
}

func TestLongWriteThatIsSetAsideHoldsNothingUp(t *testing.T) {
	for _, next := range []string{"ping", ""} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			s, peer := streams()
			p := noise(1 << 20)
			kept := future.Keep(s.WriteAll(p))
			defer kept.Stop()
			await(t, co, future.Select2(nil, kept, core.Sleep(time.Second)))

			got := core.Spawn(co.Context(), readAll(peer))
			if next != "" {
				await(t, co, s.WriteAll([]byte(next)))
			}
			await(t, co, s.Shutdown())
			assert.Equal(t, len(p), await(t, co, kept))
			assert.True(t, bytes.Equal(append(p, next...), await(t, co, got)))
		})
	}
}

func TestCancelledWriteSaysHowFarItCameAndGoesOn(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		p := noise(1 << 20)
		long := s.WritePrefixed(stream.Uint32BE, p)
		assert.ErrorIs(t, core.Do(co, future.Timeout(time.Second, long)), future.ErrTimeout)
		assert.Positive(t, long.Written())
		assert.LessOrEqual(t, long.Written(), 3*stream.DefaultHighWater)

		short := s.WriteAll([]byte("lost"))
		assert.ErrorIs(t, core.Do(co, future.Timeout(time.Second, short)), future.ErrTimeout)
		assert.Zero(t, short.Written())

		got := core.Spawn(co.Context(), peer.ReadPrefixed(stream.Uint32BE))
		assert.Equal(t, len(p), await(t, co, long))
		assert.True(t, bytes.Equal(p, await(t, co, got)))
	})
}

func TestConcurrentWritesDoNotMix(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		var writes []*core.JoinHandle[int]
		for i, size := range []int{1 << 20, 10, 1 << 19, 60_000, 70_000} {
			writes = append(writes, core.Spawn(co.Context(), s.WriteAll(bytes.Repeat([]byte{byte(i)}, size))))
		}
		got := core.Spawn(co.Context(), readAll(peer))
		total := 0
		for _, w := range writes {
			total += await(t, co, w)
		}
		await(t, co, s.Shutdown())
		all := await(t, co, got)
		assert.Len(t, all, total)
		assert.Len(t, slices.Compact(all), len(writes))
	})
}

func TestCancelledLongWriteLetsTheNextOneGo(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		long := s.WriteAll(make([]byte, 1<<20))
		first := core.Spawn(co.Context(), long)
		next := core.Spawn(co.Context(), s.WriteAll([]byte("next\n")))
		settle(co)
		first.Abort()
		settle(co)
		assert.Len(t, await(t, co, peer.ReadLine()), long.Written()+len("next"))
		await(t, co, next)
	})
}
