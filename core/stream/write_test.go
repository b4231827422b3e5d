package stream_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestOutputLeavesAfterItsTaskHasEnded(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		p := noise(100 << 10) // more than the pair holds
		await(t, co, core.Spawn(co.Context(), s.WriteAll(p)))
		settle(co)
		assert.Equal(t, p, await(t, co, peer.ReadExactly(len(p))))
	})
}

func TestTryWriteSaysFullAndRecovers(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		s.SetHighWater(1000)
		taken := 0
		for s.TryWrite(co.Context(), make([]byte, 100)) == nil {
			taken += 100
		}
		assert.Equal(t, stream.ErrFull, s.TryWrite(co.Context(), []byte("x")))
		assert.InDelta(t, 64<<10+1000, taken, 100)
		await(t, co, peer.ReadExactly(taken))
		must(t, s.TryWrite(co.Context(), []byte("more")))
		assert.Equal(t, "more", string(await(t, co, peer.ReadAvailable())))
	})
}

// checkDuplex has s's write wait on a full window while s reads.
func checkDuplex(t *testing.T, co *core.Co, s, peer *stream.Stream) {
	p := noise(1 << 20)
	write := core.Spawn(co.Context(), s.WriteAll(p))
	for range 3 {
		read := core.Spawn(co.Context(), s.ReadLine())
		settle(co)
		await(t, co, peer.WriteAll([]byte("ping\n")))
		assert.Equal(t, "ping", string(await(t, co, read)))
	}
	assert.ErrorIs(t, core.Do(co, future.Timeout(time.Second, write)), future.ErrTimeout)
	assert.True(t, bytes.Equal(p, await(t, co, peer.ReadExactly(len(p)))))
	await(t, co, write)
}

func TestReadsGoOnWhileAWriteWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		checkDuplex(t, co, s, peer)
	})
}

func TestWaitsMoveBetweenTasks(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		p := noise(1 << 20)
		write, read := s.WriteAll(p), s.ReadLine()
		_, err := write.Poll(co.Context())
		assert.Equal(t, core.ErrPending, err)
		_, err = read.Poll(co.Context())
		assert.Equal(t, core.ErrPending, err)

		moved := core.Spawn(co.Context(), future.Join(write, read))
		assert.True(t, bytes.Equal(p, await(t, co, peer.ReadExactly(len(p)))))
		await(t, co, peer.WriteAll([]byte("\n")))
		await(t, co, moved)
	})
}

func TestFlushedStreamMovesBetweenExecutors(t *testing.T) {
	s, peer := streams()
	p := noise(300 << 10)
	ex := core.NewExecutor()
	defer ex.Close()
	got := core.Spawn(ex, readAll(peer))
	done := make(chan error)
	go func() {
		_, err := core.BlockOn(ex, got)
		done <- err
	}()
	for range 3 {
		inTask(t, func(co *core.Co) {
			await(t, co, s.WriteAll(p))
			await(t, co, s.Flush())
		})
	}
	must(t, s.CloseWrite())
	must(t, <-done)
	all, _ := got.Wait()
	assert.True(t, bytes.Equal(slices.Repeat(p, 3), all))
}

func TestShutdownLeavesReadingOpen(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		got := core.Spawn(co.Context(), readAll(peer))
		await(t, co, s.WriteAll([]byte("request")))
		await(t, co, s.Shutdown())
		await(t, co, s.Shutdown())
		assert.ErrorIs(t, core.Do(co, s.WriteAll([]byte("x"))), io.ErrClosedPipe)
		assert.Equal(t, "request", string(await(t, co, got)))
		await(t, co, peer.WriteAll([]byte("reply\n")))
		assert.Equal(t, "reply", string(await(t, co, s.ReadLine())))
	})
}

func TestCloseWakesWaiters(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, _ := streams()
		read := core.Spawn(co.Context(), s.ReadLine())
		write := core.Spawn(co.Context(), s.WriteAll(make([]byte, 1<<20)))
		flush := core.Spawn(co.Context(), s.Flush())
		settle(co)
		start := time.Now()
		must(t, s.Close())
		assert.Equal(t, net.ErrClosed, s.Close())
		assert.Equal(t, net.ErrClosed, core.Do(co, read))
		assert.Equal(t, net.ErrClosed, core.Do(co, write))
		assert.Equal(t, net.ErrClosed, core.Do(co, flush))
		assert.Zero(t, time.Since(start))
	})
}

func TestPairHasDeadlines(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, _ := streams()
		start := time.Now()
		must(t, s.SetDeadline(start.Add(time.Minute)))
		write := core.Spawn(co.Context(), s.WriteAll(make([]byte, 1<<20)))
		assert.ErrorIs(t, core.Do(co, s.ReadLine()), os.ErrDeadlineExceeded)
		assert.ErrorIs(t, core.Do(co, write), os.ErrDeadlineExceeded)
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

// midWait takes a byte, and then waits where a Conn may not.
type midWait struct {
	stream.Conn
	calls int
}

func (w *midWait) PollWrite(cx *core.Context, p []byte) (int, error) {
	if w.calls++; w.calls > 1 {
		return 0, core.ErrPending
	}
	return w.Conn.PollWrite(cx, p[:1])
}

func TestWrapperThatWaitsInsideAWriteIsToldSo(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		a, b := stream.Pair()
		s := stream.New(&midWait{Conn: a})
		await(t, co, s.WriteAll([]byte("ab")))
		assert.ErrorContains(t, core.Do(co, s.Flush()), "wait in BeginWrite")
		assert.ErrorIs(t, core.Do(co, readAll(b)), syscall.ECONNRESET)
	})
}

func TestPipelinedRepliesPassThroughTheLayersAsOneWrite(t *testing.T) {
	c := cut([]byte(strings.Repeat("a\n", 1000)+"b\n"), 2000)
	inTask(t, func(co *core.Co) {
		s := stream.New(c)
		for range 1001 {
			await(t, co, s.WriteAll(await(t, co, s.ReadLine())))
		}
	})
	assert.Equal(t, []string{strings.Repeat("a", 1000), "b"}, c.writes)
}
