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
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/stream"
)

// supply writes p to c in the background, and ends the stream.
func supply(co *core.Co, c stream.Conn, p []byte) *core.JoinHandle[core.Void] {
	return spawn(co, func(co *core.Co) error {
		s := stream.New(c)
		if err := core.Do(co, s.WriteAll(p)); err != nil {
			return err
		}
		return core.Do(co, s.Shutdown())
	})
}

// Nobody reads until the copy has stopped, so it stops with bytes in hand. Between
// sockets on Linux, those are in its pipe.
func TestCopyThatIsStoppedLosesNothing(t *testing.T) {
	const patience = 50 * time.Millisecond
	bulk := noise(24 << 20) // more than the kernel holds
	for name, stop := range map[string]func(co *core.Co, dst, src stream.Conn) (counted int64, err error){
		"Copy cancelled": func(co *core.Co, dst, src stream.Conn) (int64, error) {
			return core.Await(co, future.Timeout(patience, stream.Copy(dst, src)))
		},
		"Copy past a deadline": func(co *core.Co, dst, src stream.Conn) (int64, error) {
			must(t, dst.SetWriteDeadline(time.Now().Add(patience)))
			defer func() { must(t, dst.SetWriteDeadline(time.Time{})) }()
			return core.Await(co, stream.Copy(dst, src))
		},
		"CopyBoth cancelled": func(co *core.Co, dst, src stream.Conn) (int64, error) {
			return 0, core.Do(co, future.Timeout(patience, stream.CopyBoth(dst, src, 0)))
		},
		"CopyBoth idle": func(co *core.Co, dst, src stream.Conn) (int64, error) {
			n, err := core.Await(co, stream.CopyBoth(dst, src, patience))
			return n.BToA, err
		},
	} {
		for _, kind := range []string{"sockets", "pairs", "TLS"} {
			t.Run(name+" on "+kind, func(t *testing.T) {
				sender, src := stream.Pair()
				receiver, dst := stream.Pair()
				p := bulk[:1<<20]
				if kind == "sockets" {
					p = bulk
					sender, src = socketPair(t)
					receiver, dst = socketPair(t)
				}
				testkit.Run(t, func(co *core.Co) {
					defer sender.Close()
					defer receiver.Close()
					if kind == "TLS" {
						receiver, dst = securePair(t, co)
					}
					supply(co, sender, p)
					counted, err := stop(co, dst, src)
					assert.Error(t, err)
					got := core.Spawn(co.Context(), readAll(receiver))
					rest := await(t, co, stream.Copy(dst, src))
					must(t, dst.CloseWrite())
					assert.True(t, bytes.Equal(p, await(t, co, got)))
					if counted > 0 {
						assert.EqualValues(t, len(p), counted+rest)
					}
				})
			})
		}
	}
}

func TestCopiesCancelledInALoopDoNotGrowTheQueue(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		_, dst := stream.Pair()
		for range 200 {
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, stream.Copy(dst, &endless{size: 4096}))))
		}
		assert.LessOrEqual(t, dst.Unsent().Queued, 4096)
	})
}

func TestCancellingACopyThatWasNeverPolledTouchesNothing(_ *testing.T) {
	var untouchable struct{ stream.Conn }
	core.Cancel(stream.Copy(untouchable, untouchable))
	core.Cancel(stream.CopyBoth(untouchable, untouchable, time.Second))
}

func TestCancelledCopyCountsWhatAClosedDestinationCannotTake(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		sender, src := stream.Pair()
		_, dst := stream.Pair()
		must(t, stream.New(sender).TryWrite(co.Context(), noise(1<<20)))
		must(t, sender.Close())
		copying := stream.Copy(dst, src)
		_, err := copying.Poll(co.Context())
		assert.Equal(t, core.ErrPending, err)
		unsent := dst.Unsent()
		must(t, dst.Close())
		core.Cancel(copying)
		missing := 1<<20 - unsent.Queued - unsent.InKernel - len(await(t, co, readAll(src)))
		assert.Positive(t, missing)
		assert.EqualValues(t, missing, co.Context().Executor().Stats().LostBytes)
	})
}

func TestCopyBothResetsASideThatMissesTheLastReply(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, a := stream.Pair()
		b := cut(noise(1<<20), 10_000)
		b.writeErr = io.ErrClosedPipe
		await(t, co, stream.New(client).WriteAll([]byte("unwanted")))
		err := core.Do(co, stream.CopyBoth(a, b, time.Second))
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.ErrorIs(t, core.Do(co, readAll(client)), syscall.ECONNRESET)
	})
}
