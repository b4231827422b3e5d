package future_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

// A forest grows random trees of combinators, with a probe on every node.
type forest struct {
	*rand.Rand
	faulty bool // leaves may panic or call Goexit
	probes []*probe[int]
	bodies int // coroutines that have started and not run their defers
	pool   *future.Pool
}

type node = core.Future[int]

func (f *forest) delay() time.Duration { return time.Duration(f.IntN(8)) * time.Millisecond }

func (f *forest) grow(depth int) node {
	var p *probe[int]
	if depth == 0 || f.IntN(6) == 0 {
		p = watch(f.leaf())
	} else {
		p = watch(f.branch(func() node { return f.grow(depth - 1) }))
	}
	if f.faulty && f.IntN(20) == 0 {
		p.onCancel = f.fault()
	}
	f.probes = append(f.probes, p)
	return p
}

func (f *forest) fault() func() {
	if f.IntN(3) == 0 {
		return runtime.Goexit
	}
	return func() { panic(errBoom) }
}

// Every leaf ends by itself, so a tree that does not has lost a wake.
func (f *forest) leaf() node {
	d := f.delay()
	switch f.IntN(12) {
	case 0:
		return future.Ready(1)
	case 1:
		return thenFail(core.Sleep(d))
	case 2:
		return costly(f.IntN(400), 1)
	case 3:
		return core.Async(func(co *core.Co) (int, error) { return 1, core.Do(co, core.Yield(co.Context())) })
	case 4:
		return future.BlockingOn(f.pool, func(ctx context.Context) (int, error) {
			select {
			case <-time.After(d):
			case <-ctx.Done():
			}
			return 1, nil
		})
	case 5:
		return discard(future.NewReceiver(time.After(d)).Recv())
	case 6:
		return discard(future.Timeout(d, future.Send(make(chan int), 1)))
	case 7:
		if f.faulty {
			fault := f.fault()
			return future.Map(core.Sleep(d), func(core.Void) (int, error) { fault(); return 0, nil })
		}
	}
	return discard(core.Sleep(d))
}

func (f *forest) branch(child func() node) node {
	children := func() []node {
		nodes := make([]node, 1+f.IntN(4))
		for i := range nodes {
			nodes[i] = child()
		}
		return nodes
	}
	switch f.IntN(13) {
	case 0:
		return future.Then(child(), func(int) node { return child() })
	case 1:
		return discard(future.Join(child(), child()))
	case 2:
		return discard(future.JoinAll(children()))
	case 3:
		return future.Race(children()...)
	case 4:
		return discard(future.Select2(nil, child(), child()))
	case 5:
		return discard(future.Select4(nil, child(), child(), child(), child()))
	case 6:
		return future.Timeout(2*f.delay(), child())
	case 7:
		return future.Deadline(time.Now().Add(2*f.delay()), child())
	case 8:
		ctx, cancel := context.WithCancel(context.Background())
		time.AfterFunc(2*f.delay(), cancel)
		return future.WithContext(ctx, child())
	case 9:
		return f.body(func(co *core.Co) error {
			g := future.Group[int]{Limit: f.IntN(3)}
			defer g.Close()
			for _, c := range children() {
				g.Spawn(co.Context(), c)
			}
			if f.IntN(2) == 0 {
				return core.Do(co, g.Next())
			}
			return core.Do(co, g.Join())
		})
	case 10:
		return f.body(func(co *core.Co) error {
			kept := future.Keep(child())
			defer kept.Stop()
			var sel future.Selector
			for range 3 {
				if err := core.Do(co, future.Select3(&sel, kept, child(), child())); err != nil {
					return err
				}
			}
			return nil
		})
	case 11:
		return f.body(func(co *core.Co) error { return core.Do(co, child()) })
	}
	return discard(child())
}

func (f *forest) body(body func(co *core.Co) error) node {
	return core.Async(func(co *core.Co) (int, error) {
		f.bodies++
		defer func() { f.bodies-- }()
		return 0, body(co)
	})
}

// The bubble itself fails on a leaked goroutine, and on a lost wake.
func TestEveryNodeOfARandomTreeEndsExactlyOnce(t *testing.T) {
	nodes, outcomes := 0, map[string]int{}
	for seed := range uint64(2000) {
		synctest.Test(t, func(t *testing.T) {
			f := &forest{Rand: rand.New(rand.NewPCG(seed, 0)), faulty: seed%2 == 1, pool: future.NewPool(2)}
			ex := newExecutor(t)
			h := core.Spawn(ex, f.grow(4))
			var ending node
			switch f.IntN(4) {
			case 0:
				ending = future.Ready(0)
			case 1: // at a random time
				ending = future.Map(core.Sleep(f.delay()), func(core.Void) (int, error) { h.Abort(); return 0, nil })
			case 2: // after a random number of polls
				ending = future.Map(costly(f.IntN(600), 0), func(int) (int, error) { h.Abort(); return 0, nil })
			case 3:
				ending = future.Map(core.Sleep(f.delay()), func(core.Void) (int, error) { return 0, ex.Close() })
			}
			_, err := core.BlockOn(ex, ending)
			require.NoError(t, err, "seed %d", seed)

			for i, p := range f.probes {
				require.Contains(t, []string{finished, canceled}, p.state(), "seed %d, node %d", seed, i)
			}
			require.Zero(t, f.bodies, "seed %d", seed)
			require.Zero(t, ex.Stats().Timers, "seed %d", seed)
			nodes += len(f.probes)
			outcomes[outcome(h)]++
		})
	}
	t.Log(nodes, "nodes;", outcomes)
	require.Len(t, outcomes, 4, "the trees end in every way")
}

func outcome(h *core.JoinHandle[int]) string {
	_, err := h.Wait()
	switch {
	case errors.As(err, new(*core.PanicError)):
		return "panicked"
	case err == nil:
		return finished
	case errors.Is(err, core.ErrCanceled):
		return canceled
	}
	return "failed"
}
