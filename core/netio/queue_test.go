package netio_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func TestHighMarkHoldsNothingBackFromASocketWithRoom(t *testing.T) {
	c, peer := pair(t)
	c.SetHighWater(32 << 20)
	run(t, func(co *core.Co) {
		for range 1024 {
			must(t, c.TryWrite(co.Context(), make([]byte, 64)))
		}
		must(t, peer.SetDeadline(time.Now().Add(20*time.Second)))
		_, err := io.ReadFull(peer, make([]byte, 64<<10)) // within this poll
		must(t, err)
	})
}

func TestWritePolledAfreshGoesOnce(t *testing.T) {
	for _, size := range []int{1000, 64 << 10, tooMuch} {
		c, peer := pair(t)
		p, times := noise(size), max(tooMuch/size, 2)
		run(t, func(co *core.Co) {
			writes := core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) (err error) {
				for i := 0; i < times && err == nil; i++ {
					err = core.Do(co, core.PollFunc[int](func(cx *core.Context) (int, error) { return c.WriteAll(p).Poll(cx) }))
				}
				return errors.Join(err, c.CloseWrite())
			}))
			settle(co)
			got := drain(peer)
			await(t, co, writes)
			assert.True(t, bytes.Equal(slices.Repeat(p, times), await(t, co, got)))
		})
	}
}

func TestTwoWritesOfOneSliceBothGo(t *testing.T) {
	c, peer := pair(t)
	p, got := noise(tooMuch), drain(peer)
	run(t, func(co *core.Co) {
		await(t, co, future.Join(c.WriteAll(p), c.WriteAll(p)))
		must(t, c.CloseWrite())
		assert.True(t, bytes.Equal(slices.Concat(p, p), await(t, co, got)))
	})
}

func TestEveryCancelledWriteKeepsItsOwnProgress(t *testing.T) {
	c, peer := pair(t)
	run(t, func(co *core.Co) {
		writes := []netio.WriteAllFuture{c.WriteAll(bytes.Repeat([]byte("a"), tooMuch)), c.WriteAll(bytes.Repeat([]byte("b"), tooMuch))}
		got := drain(peer)
		for len(writes) > 0 {
			w := writes[0]
			writes = writes[1:]
			if _, err := w.Poll(co.Context()); err == core.ErrPending {
				w.Cancel()
				writes = append(writes, w)
				await(t, co, core.Yield(co.Context()))
			}
		}
		must(t, c.CloseWrite())
		all := await(t, co, got)
		assert.Equal(t, [2]int{tooMuch, tooMuch}, [2]int{bytes.Count(all, []byte("a")), bytes.Count(all, []byte("b"))})
	})
}

func TestWriterThatGivesUpStrandsNobody(t *testing.T) {
	c, peer := pair(t)
	run(t, func(co *core.Co) {
		must(t, c.TryWrite(co.Context(), make([]byte, tooMuch)))
		for range 100 {
			assert.Error(t, core.Do(co, core.Spawn(co.Context(), future.Timeout(0, c.WriteAll([]byte("never"))))))
		}
		got := drain(peer)
		await(t, co, c.WriteAll([]byte("x")))
		must(t, c.CloseWrite())
		assert.Equal(t, tooMuch+1, len(await(t, co, got)))
	})
}

func liveBytes() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestFanOutHoldsLittleMemory(t *testing.T) {
	var conns []*netio.Conn
	for range 100 {
		c, _ := pair(t)
		conns = append(conns, c)
	}
	ex, _ := logged(t)
	testkit.RunOn(t, ex, func(co *core.Co) {
		message := make([]byte, tooMuch)
		before := liveBytes()
		for _, c := range conns {
			must(t, c.TryWrite(co.Context(), message[:30_000]))
		}
		assert.Less(t, liveBytes()-before, 1200<<10, "a poll holds back a megabyte")
		for _, c := range conns[:10] {
			must(t, c.TryWriteShared(co.Context(), message))
			defer c.Abort() //nolint:errcheck // nobody reads
		}
		settle(co)
		assert.Less(t, liveBytes()-before, 200<<10, "slow peers share one message")
	})
}

func TestQueuedOutputMovesWithTheConn(t *testing.T) {
	c, peer := pair(t)
	p, moved := noise(tooMuch), new(core.Shared[core.Void])
	old := keep(t, testkit.NewExecutor(t))
	go func() {
		_, _ = core.BlockOn(old, core.PollFunc[bool](func(cx *core.Context) (bool, error) {
			return moved.Complete(core.Void{}, errors.Join(c.TryWrite(cx, p), c.Detach())), nil
		}))
	}()
	run(t, func(co *core.Co) {
		await(t, co, moved)
		write := core.Spawn(co.Context(), c.WriteAll([]byte("next")))
		settle(co)
		must(t, old.Close())
		got := drain(peer)
		await(t, co, write)
		must(t, c.CloseWrite())
		assert.True(t, bytes.Equal(append(p, "next"...), await(t, co, got)))
	})
}

func TestTasksThatShareASliceKeepTheirOrder(t *testing.T) {
	for _, afresh := range []bool{false, true} {
		c, peer := pair(t)
		p := bytes.Repeat([]byte("P"), tooMuch/2)
		write := func(co *core.Co, p []byte) error {
			if afresh {
				return core.Do(co, core.PollFunc[int](func(cx *core.Context) (int, error) { return c.WriteAll(p).Poll(cx) }))
			}
			return core.Do(co, c.WriteAll(p))
		}
		run(t, func(co *core.Co) {
			first := core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error { return write(co, p) }))
			settle(co)
			got := drain(peer)
			must(t, errors.Join(write(co, []byte("x")), write(co, p), write(co, []byte("y")), core.Do(co, first), c.CloseWrite()))
			assert.True(t, bytes.Equal(slices.Concat(p, []byte("x"), p, []byte("y")), await(t, co, got)))
		})
	}
}

func TestVectoredWriteReportsAPeerThatIsGone(t *testing.T) {
	c, peer := pair(t)
	must(t, errors.Join(peer.SetLinger(0), peer.Close()))
	run(t, func(co *core.Co) {
		settle(co)
		assert.ErrorIs(t, core.Do(co, c.WriteVectored([][]byte{[]byte("a"), []byte("b")})), syscall.ECONNRESET)
	})
}
