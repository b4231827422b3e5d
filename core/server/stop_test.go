package server_test

import (
	"errors"
	"io"
	"math"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
)

// stopsSoon is for a server whose grace or drain is far longer than it waits.
func (r *rig) stopsSoon() {
	r.stop()
	require.Eventually(r.t, func() bool { _, done, _ := r.result.TryWait(); return done }, 20*time.Second, time.Millisecond)
	require.NoError(r.t, r.wait())
}

// polite echoes until its turn, and then says "bye".
var polite = greeting(func(co *core.Co, w *server.Worker, c *netio.Conn) error {
	for b := []byte{0}; ; {
		won, err := core.Await(co, future.Select2(nil, c.Read(b), w.Stopping()))
		if err != nil {
			return err
		} else if won.Arm == future.Second {
			return core.Do(co, c.WriteAll([]byte("bye")))
		} else if err := core.Do(co, c.WriteAll(b)); err != nil {
			return err
		}
	}
})

func (r *rig) greeted(n int) (conns []net.Conn) {
	for range n {
		conns = append(conns, r.dial())
		r.readByte(conns[len(conns)-1])
	}
	return conns
}

func TestGroupOfABackgroundTaskDoesNotHoldTheStopUp(t *testing.T) {
	var nest func(depth int) core.Future[core.Void]
	nest = func(depth int) core.Future[core.Void] {
		return core.AsyncVoid(func(co *core.Co) error {
			if depth == 0 {
				return core.Do(co, core.Sleep(time.Hour))
			}
			g := future.Group[core.Void]{Limit: 2}
			defer g.Close()
			for range 3 {
				g.Spawn(co.Context(), nest(depth-1))
			}
			return core.Do(co, g.Join())
		})
	}
	churn := func() core.Future[core.Void] {
		return core.AsyncVoid(func(co *core.Co) (err error) {
			var g future.Group[core.Void]
			defer g.Close()
			for err == nil {
				g.Spawn(co.Context(), core.Sleep(0))
				err = core.Do(co, g.Next())
			}
			return err
		})
	}
	for name, f := range map[string]func() core.Future[core.Void]{"nested": func() core.Future[core.Void] { return nest(2) }, "churning": churn} {
		t.Run(name, func(t *testing.T) {
			r := start(t, func(w *server.Worker) handler { w.Background(f()); return polite(w) }, server.WithGrace(time.Minute))
			require.NoError(t, r.greeted(1)[0].Close())
			r.stopsSoon()
		})
	}
}

func TestStopWaitsForAnOrdinaryTasksGroup(t *testing.T) {
	var finished core.Shared[core.Void]
	r := start(t, func(w *server.Worker) handler {
		w.Background(core.Sleep(time.Hour))
		return async(func(co *core.Co, c *netio.Conn) error {
			new(future.Group[core.Void]).Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
				finished.Complete(core.Void{}, errors.Join(core.Do(co, w.Stopping()), core.Do(co, core.Sleep(20*time.Millisecond))))
				return nil
			}))
			return nil
		})
	}, server.WithGrace(time.Minute))
	r.rest(r.dial())
	r.stopsSoon()
	_, done, err := finished.TryWait()
	assert.True(t, done && err == nil)
}

// Only "never early" is asserted, which holds on a machine of any speed.
func TestDrainSpreadsTheEnds(t *testing.T) {
	const conns, workers, drain = 12, 2, 300 * time.Millisecond
	for name, test := range map[string]struct {
		wait         func(*server.Worker) core.Future[core.Void]
		grace, delay time.Duration
	}{
		"awaiting Stopping": {func(w *server.Worker) core.Future[core.Void] { return w.Stopping() }, time.Minute, 0},
		"with a waker of its own": {func(w *server.Worker) core.Future[core.Void] {
			return &picky{f: w.Stopping(), woken: true}
		}, time.Minute, 0},
		"ignoring it": {func(*server.Worker) core.Future[core.Void] { return core.Sleep(time.Hour) }, drain / 3, drain / 3},
	} {
		t.Run(name, func(t *testing.T) {
			ended := make(chan time.Time, conns)
			r := start(t, greeting(func(co *core.Co, w *server.Worker, c *netio.Conn) error {
				defer func() { ended <- time.Now() }()
				return core.Do(co, test.wait(w))
			}), server.WithWorkers(workers), server.WithDrain(drain), server.WithGrace(test.grace))
			for _, c := range r.greeted(conns) {
				require.NoError(t, c.(*net.TCPConn).CloseWrite())
			}
			began := time.Now()
			r.stopsSoon()
			var ends []time.Duration
			for range conns {
				ends = append(ends, (<-ended).Sub(began))
			}
			slices.Sort(ends)
			for i, end := range ends {
				assert.GreaterOrEqual(t, end, drain/conns*time.Duration(i-i%workers)+test.delay, "%d of %v", i, ends)
			}
		})
	}
}

// A picky future polls its child only after that has been woken, as a join of many does.
type picky struct {
	f     core.Future[core.Void]
	task  core.Waker
	woken bool
}

func (p *picky) Wake() { p.woken = true; p.task.Wake() }

func (p *picky) Poll(cx *core.Context) (core.Void, error) {
	if p.task = cx.Waker(); !p.woken {
		return core.Void{}, core.ErrPending
	}
	p.woken = false
	return p.f.Poll(cx.WithWaker(p))
}

func TestConnectionIsServedUntilItsTurnAndTheDrainEndsWithTheLast(t *testing.T) {
	for _, drain := range []time.Duration{time.Hour, math.MaxInt64} {
		r := start(t, polite, server.WithDrain(drain), server.WithGrace(time.Hour))
		conns := r.greeted(4)
		r.stop()
		assert.Equal(t, "bye", r.rest(conns[0]))
		for _, c := range conns[1:] {
			r.assertSilent(c)
			_, err := io.WriteString(c, "x")
			require.NoError(t, err)
			assert.EqualValues(t, 'x', r.readByte(c))
		}
		for _, c := range conns {
			require.NoError(t, c.Close())
		}
		r.stopsSoon()
	}
}

func TestHandlerThatIgnoresItsTurnIsCancelledAfterItsOwnGrace(t *testing.T) {
	r := start(t, untilInput, server.WithDrain(time.Hour), server.WithGrace(10*time.Millisecond))
	conns := r.greeted(2)
	r.stop()
	assert.Empty(t, r.rest(conns[0]))
	r.assertSilent(conns[1])
	require.NoError(t, errors.Join(conns[0].Close(), conns[1].Close()))
	r.stopsSoon()
}

func TestServerWithNoConnectionsHasNothingToDrain(t *testing.T) {
	start(t, polite, server.WithDrain(time.Minute)).stopsSoon()
}

func TestFailedWorkerKeepsNobodyFromSayingGoodbye(t *testing.T) {
	r := start(t, polite, server.WithGrace(time.Minute))
	c := r.greeted(1)[0]
	require.NoError(t, r.server.Workers()[1].Executor().Close())
	assert.Equal(t, "bye", r.rest(c))
	require.NoError(t, c.Close())
	assert.ErrorIs(t, r.wait(), core.ErrClosed)
}
