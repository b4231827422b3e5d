//go:build !race

package stream_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestAllocNothingOnTheHotPath(t *testing.T) {
	inTask(t, func(co *core.Co) {
		s, peer := streams()
		var sel future.Selector
		line := []byte("request\n")
		assert.Zero(t, testing.AllocsPerRun(1000, func() {
			_ = core.Do(co, peer.WriteAll(line))
			_ = core.Do(co, future.Select2(&sel, s.ReadLine().Borrow(), peer.ReadLine().Borrow()))
			_ = core.Do(co, s.WritePrefixed(stream.Uvarint, line))
			_ = core.Do(co, s.Flush())
			_ = core.Do(co, peer.ReadPrefixed(stream.Uvarint).Borrow())
		}))
	})
}

func liveBytes() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

// A sink is a stalled Conn that keeps nothing of its output.
type sink struct{ stalled }

func (*sink) PollWrite(_ *core.Context, p []byte) (int, error) { return min(len(p), 1000), nil }

func TestAllocIsGivenBackAfterABurst(t *testing.T) {
	burst := string(make([]byte, 200<<10)) + "\n"
	for leftover, limit := range map[string]int{"": 100, "partial": 1000} {
		inTask(t, func(co *core.Co) {
			conns, all := make([]sink, 500), make([]*stream.Stream, 500)
			input := burst + leftover
			before := liveBytes()
			for i := range all {
				conns[i].input = input
				s := stream.New(&conns[i])
				await(t, co, s.WriteAll(await(t, co, s.ReadLine())))
				await(t, co, core.Yield(co.Context()))
				_, err := s.ReadLine().Poll(co.Context())
				assert.Equal(t, core.ErrPending, err)
				all[i] = s
			}
			assert.Less(t, (liveBytes()-before)/len(all), limit)
			runtime.KeepAlive(all)
			runtime.KeepAlive(input)
		})
	}
}
