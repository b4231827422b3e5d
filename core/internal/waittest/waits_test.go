//go:build unix

package waittest

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/tasksync"
)

var errDone = errors.New("the check is over")

// run cancels the tasks that check leaves. A hang fails after a minute.
func run(t *testing.T, check func(co *core.Co)) {
	ex := testkit.NewExecutor(t, core.WithLogger(slog.New(slog.DiscardHandler)))
	defer ex.Close()
	defer time.AfterFunc(time.Minute, func() { _ = ex.Close() }).Stop()
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error { check(co); return errDone }))
	assert.Equal(t, errDone, err)
}

func each(t *testing.T, check func(t *testing.T, co *core.Co, r resource)) {
	for name, open := range table {
		t.Run(name, func(t *testing.T) { run(t, func(co *core.Co) { check(t, co, open(t, co)) }) })
	}
}

func settle(co *core.Co) { _ = core.Do(co, core.Sleep(3*time.Millisecond)) }

// served reports whether a wait has ended as it should.
func served(err error) bool { return err == nil || err == context.Canceled }

func TestSecondWaiterOutlivesTheFirst(t *testing.T) {
	for name, both := range map[string]func(cx *core.Context, stays, leaves void) void{
		"Join":    func(_ *core.Context, a, b void) void { return erase(future.Join(a, b)) },
		"JoinAll": func(_ *core.Context, a, b void) void { return erase(future.JoinAll([]void{b, a})) },
		"tasks":   func(cx *core.Context, a, b void) void { core.Spawn(cx, b); return a },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, co *core.Co, r resource) {
				var giveUp core.Shared[core.Void]
				h := core.Spawn(co.Context(), both(co.Context(), r.wait(), erase(future.Select2(nil, r.wait(), &giveUp))))
				settle(co)
				giveUp.Complete(core.Void{}, nil)
				settle(co)
				r.serve()
				assert.True(t, served(core.Do(co, h)))
			})
		})
	}
}

func erase[T any](f core.Future[T]) void { return erased[T, core.Future[T]]{f} }

func TestCancellingAWaitCostsFewPolls(t *testing.T) {
	const waiters = 500
	each(t, func(t *testing.T, co *core.Co, r resource) {
		polls := 0
		var handles []*core.JoinHandle[core.Void]
		for range waiters {
			handles = append(handles, core.Spawn(co.Context(), counted{r.wait(), &polls}))
		}
		settle(co)
		for _, h := range handles {
			h.Abort()
			assert.Equal(t, core.ErrCanceled, core.Do(co, h))
			must(t, core.Do(co, core.Yield(co.Context())))
		}
		assert.Less(t, polls, 5*waiters)
	})
}

type counted struct {
	f     void
	polls *int
}

func (c counted) Poll(cx *core.Context) (core.Void, error) { *c.polls++; return c.f.Poll(cx) }
func (c counted) Cancel()                                  { core.Cancel(c.f) }

func TestPollingAfreshWorksAndWedgesNobody(t *testing.T) {
	each(t, func(t *testing.T, co *core.Co, r resource) {
		afresh := core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) { return r.wait().Poll(cx) })
		gone := core.Spawn(co.Context(), afresh)
		settle(co)
		gone.Abort()
		h := core.Spawn(co.Context(), afresh)
		for range 3 {
			settle(co)
			co.Context().WakeAll()
		}
		r.serve()
		assert.True(t, served(core.Do(co, h)))
	})
}

func TestWaitTimesOutOnlyIfNothingHasCome(t *testing.T) {
	each(t, func(t *testing.T, co *core.Co, r resource) {
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Millisecond, r.wait())))
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(0, r.wait())))
	})
	// These need no other task or goroutine to run before their result is there.
	for _, name := range []string{"Timer", "Shared", "Chan.Recv", "Mutex", "Notify", "Accept", "Read", "Borrow", "Readable", "ReadLine", "UDP Recv"} {
		run(t, func(co *core.Co) {
			r := table[name](t, co)
			f := future.Timeout(5*time.Millisecond, future.JoinAll([]void{r.wait()}))
			_, err := f.Poll(co.Context())
			assert.Equal(t, core.ErrPending, err)
			r.serve()
			time.Sleep(10 * time.Millisecond)
			assert.NoError(t, core.Do(co, f), name)
		})
	}
}

func TestEventsOfManySocketsComeBeforeTheirTimers(t *testing.T) {
	run(t, func(co *core.Co) {
		var reads []*core.JoinHandle[int]
		var conns []*netio.Conn
		var sends []func()
		for range 300 { // more than one batch of events
			c, send := socket(t, co)
			conns, sends = append(conns, c), append(sends, send)
		}
		timer := core.Sleep(time.Hour)
		for i, c := range conns {
			reads = append(reads, core.Spawn(co.Context(), core.PollFunc[int](func(cx *core.Context) (int, error) {
				n, err := c.PollRead(cx, make([]byte, 1))
				if err == core.ErrPending && i%2 == 0 {
					if _, err := timer.Poll(cx); err == nil {
						return 0, future.ErrTimeout
					}
				}
				return n, err
			})))
		}
		settle(co)
		timer.Reset(time.Millisecond)
		for i, c := range conns {
			if sends[i](); i%2 == 1 {
				must(t, c.SetReadDeadline(time.Now().Add(time.Millisecond)))
			}
		}
		time.Sleep(10 * time.Millisecond)
		assert.NoError(t, core.Do(co, future.JoinAll(reads)))
	})
}

func TestStaleWakerKeepsNoResult(t *testing.T) {
	each(t, func(t *testing.T, co *core.Co, r resource) {
		var result weak.Pointer[[1000]byte]
		core.Spawn(co.Context(), core.PollFunc[*[1000]byte](func(cx *core.Context) (*[1000]byte, error) {
			_, _ = r.wait().Poll(cx) // and never cancelled
			p := new([1000]byte)
			result = weak.Make(p)
			return p, nil
		}))
		settle(co)
		runtime.GC()
		assert.Nil(t, result.Value())
		r.serve()
		assert.True(t, served(core.Do(co, r.wait())))
	})
}

func TestFailedJoinGivesBackWhatItHad(t *testing.T) {
	type lock = tasksync.AcquireFuture
	for name, wrap := range map[string]func(lock) void{
		"bare":        func(l lock) void { return l },
		"Timeout":     func(l lock) void { return future.Timeout(time.Hour, l) },
		"Deadline":    func(l lock) void { return future.Deadline(time.Now().Add(time.Hour), l) },
		"WithContext": func(l lock) void { return future.WithContext(t.Context(), l) },
		"Keep":        func(l lock) void { return future.Keep(l) },
		"Race":        func(l lock) void { return future.Race(future.Never[core.Void](), l) },
		"Then":        func(l lock) void { return future.Then(future.Ready(0), func(int) lock { return l }) },
	} {
		run(t, func(co *core.Co) {
			var mu [4]tasksync.Mutex
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Millisecond, future.Join(
				future.Join(
					future.Join(wrap(mu[0].Lock()), future.JoinAll([]void{wrap(mu[1].Lock())})),
					future.Select2(nil, future.Never[int](), wrap(mu[2].Lock()))),
				future.JoinAll([]void{wrap(mu[3].Lock()), future.Never[core.Void]()})))))
			for i := range mu {
				assert.True(t, mu[i].TryLock(), "%s, lock %d", name, i)
			}
		})
	}
}

func TestConnectionThatNobodyGetsIsClosed(t *testing.T) {
	run(t, func(co *core.Co) {
		ln, dial := listen(t)
		peer, late := dial(), future.Then(core.Sleep(50*time.Millisecond), func(core.Void) void { return future.Fail[core.Void](errDone) })
		assert.Equal(t, errDone, core.Do(co, future.Join(ln.Accept(), late)))
		must(t, peer.SetDeadline(time.Now().Add(20*time.Second)))
		_, err := peer.Read(make([]byte, 1))
		assert.Equal(t, io.EOF, err)

		var g future.Group[*netio.Conn]
		g.Spawn(co.Context(), netio.Dial("tcp", ln.Addr().String()))
		c, err := core.Await(co, ln.Accept())
		must(t, err)
		defer c.Close()
		settle(co)
		g.Close()
		assert.Equal(t, io.EOF, core.Do(co, c.Borrow()))
	})
}
