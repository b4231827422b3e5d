package stream_test

import (
	"cmp"
	"io"
	"log/slog"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestPairPollsEachWaitingWriterAFewTimes(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		const writers = 500
		s, peer := streams()
		p, polls := noise(32<<10), 0
		for range writers {
			write := s.WriteAll(p)
			core.Spawn(co.Context(), core.PollFunc[int](func(cx *core.Context) (int, error) {
				polls++
				return write.Poll(cx)
			}))
		}
		for range writers {
			settle(co)
			await(t, co, peer.ReadExactly(len(p)))
		}
		assert.Less(t, polls, 4*writers)
	})
}

func TestPairWritersThatGaveUpStrandNobody(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		a, b := stream.Pair()
		s := stream.New(a)
		await(t, co, s.WriteAll(noise(64<<10)))
		await(t, co, s.WriteAll(noise(64<<10)))
		for range 100 {
			h := core.Spawn(co.Context(), s.WriteAll([]byte("x")))
			settle(co)
			h.Abort()
		}
		last := core.Spawn(co.Context(), s.WriteAll([]byte("last")))
		settle(co)
		_, err := b.PollRead(co.Context(), make([]byte, 32<<10)) // and no more
		must(t, err)
		assert.Equal(t, 4, await(t, co, future.Timeout(time.Second, last)))
	})
}

func TestPairReportsWhatAbortDrops(t *testing.T) {
	for peerGets, lost := range map[error]int{io.EOF: 0, syscall.ECONNRESET: 5} {
		var log strings.Builder
		ex := core.NewExecutor(core.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		a, b := streams()
		_, err := core.BlockOn(ex, a.WriteAll([]byte("hello")))
		must(t, err)
		if peerGets == io.EOF {
			must(t, a.CloseWrite()) // the end of the stream has arrived, and so has all before it
		}
		must(t, a.Abort())
		got, err := core.BlockOn(ex, readAll(b))
		assert.Len(t, got, 5-lost)
		assert.Equal(t, peerGets, cmp.Or(err, io.EOF))
		assert.EqualValues(t, lost, ex.Stats().LostBytes)
		assert.Equal(t, lost > 0, strings.Contains(log.String(), "output was lost"))
		must(t, ex.Close())
	}
}
