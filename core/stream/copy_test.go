package stream_test

import (
	"bytes"
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestCopyTakesWhatAStreamHasBufferedAndFlushes(t *testing.T) {
	inTask(t, func(co *core.Co) {
		src, out := stream.New(cut([]byte("header\nbody, and more"), 12)), new(script)
		await(t, co, src.ReadLine())
		assert.EqualValues(t, 14, await(t, co, stream.Copy(stream.New(out), src)))
		assert.Equal(t, []string{"body,", " and more"}, out.writes)
	})
}

// proxied returns two streams with CopyBoth between them.
func proxied(co *core.Co, idle time.Duration) (client, server *stream.Stream, copied *core.JoinHandle[stream.Copied]) {
	c, a := stream.Pair()
	b, s := stream.Pair()
	return stream.New(c), stream.New(s), core.Spawn(co.Context(), stream.CopyBoth(a, b, idle))
}

func TestCopyBothPassesHalfCloseOn(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, server, copied := proxied(co, 0)
		await(t, co, client.WriteAll([]byte("request")))
		await(t, co, client.Shutdown())
		assert.Equal(t, "request", string(await(t, co, readAll(server))))

		await(t, co, core.Sleep(time.Hour))
		reply, got := noise(3<<20), core.Spawn(co.Context(), readAll(client))
		await(t, co, server.WriteAll(reply))
		must(t, server.Close())
		assert.True(t, bytes.Equal(reply, await(t, co, got)))
		assert.Equal(t, stream.Copied{AToB: 7, BToA: 3 << 20}, await(t, co, copied))
	})
}

func TestCopyBothIsIdleOnlyWhenNeitherWayMoves(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, _, copied := proxied(co, time.Minute)
		for range 5 {
			await(t, co, core.Sleep(50*time.Second))
			await(t, co, client.WriteAll([]byte("x")))
		}
		last := time.Now()
		n, err := core.Await(co, copied)
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Equal(t, stream.Copied{AToB: 5}, n)
		assert.InDelta(t, 60, time.Since(last).Seconds(), 0.01)
	})
}

func TestCopyBothDeliversTheReplyOfASideThatRefusesInput(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, a := stream.Pair()
		reply := noise(1 << 20)
		b := cut(reply, 10_000)
		b.writeErr = io.ErrClosedPipe
		await(t, co, stream.New(client).WriteAll([]byte("unwanted")))
		copied := core.Spawn(co.Context(), stream.CopyBoth(a, b, 0))
		assert.True(t, bytes.Equal(reply, await(t, co, readAll(client))))
		assert.Equal(t, io.ErrClosedPipe, core.Do(co, copied))
	})
}

func TestCopyBothEndsWhenAFloodingClientLeavesAnEcho(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, a := stream.Pair()
		b, upstream := stream.Pair()
		echo := core.Spawn(co.Context(), stream.Copy(upstream, upstream))
		copied := core.Spawn(co.Context(), stream.CopyBoth(a, b, 0))
		core.Spawn(co.Context(), stream.New(client).WriteAll(make([]byte, 4<<20)))
		settle(co)
		must(t, client.Close())
		assert.Equal(t, io.ErrClosedPipe, core.Do(co, copied))
		must(t, b.Close())
		_ = core.Do(co, echo) // it ends one way or the other
	})
}

func TestCopyBothFreesAnUploaderAndGivesUpOnAReplyThatIsNeverRead(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, a := stream.Pair()
		b := cut(noise(1<<20), 10_000)
		b.writeErr = io.ErrClosedPipe
		copied, start := core.Spawn(co.Context(), stream.CopyBoth(a, b, 0)), time.Now()
		await(t, co, stream.New(client).WriteAll(make([]byte, 4<<20)))
		assert.Zero(t, time.Since(start))
		assert.Equal(t, io.ErrClosedPipe, core.Do(co, copied))
		assert.InDelta(t, 30, time.Since(start).Seconds(), 1)
	})
}

// endless is always ready, and spends no budget itself.
type endless struct {
	script
	size int
}

func (e *endless) PollRead(_ *core.Context, p []byte) (int, error) { return min(e.size, len(p)), nil }
func (*endless) PollWrite(_ *core.Context, p []byte) (int, error)  { return len(p), nil }

func TestTimeoutFiresAroundACopyThatIsAlwaysReady(t *testing.T) {
	for _, size := range []int{1, 100, 4096, 1 << 20} {
		inTask(t, func(co *core.Co) {
			c := &endless{size: size}
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Millisecond, stream.Copy(c, c))))
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Millisecond, stream.CopyBoth(c, c, 0))))
		})
	}
}

func TestCopyBothPassesAResetOn(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, server, copied := proxied(co, 0)
		await(t, co, server.WriteAll([]byte("half")))
		assert.Equal(t, "half", string(await(t, co, client.ReadAvailable())))
		must(t, server.Abort())
		assert.ErrorIs(t, core.Do(co, client.ReadAvailable()), syscall.ECONNRESET)
		assert.ErrorIs(t, core.Do(co, copied), syscall.ECONNRESET)
	})
}
