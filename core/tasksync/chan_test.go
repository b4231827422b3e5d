package tasksync_test

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func TestCloseFailsSendersAndKeepsWhatWasSent(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		ch := tasksync.NewChan[int](2)
		require.NoError(t, ch.TrySend(1))
		require.NoError(t, ch.TrySend(2))
		require.Equal(t, tasksync.ErrFull, ch.TrySend(3))
		waits, tasks := lineUp(t, co, resource{wait: func() wait { return voidWait(ch.Send(3)) }}, 3)
		v, err := ch.TryRecv() // the first sender is granted room, and must fail too
		require.NoError(t, err)
		assert.Equal(t, 1, v)

		ch.Close()
		ch.Close()
		for i := range waits {
			assert.Equal(t, 1, tasks[i].wakes)
			assert.Equal(t, tasksync.ErrClosed, waits[i].poll(co, &tasks[i]))
		}
		assert.Equal(t, tasksync.ErrClosed, ch.TrySend(3))
		assert.Equal(t, [2]int{1, 2}, [2]int{ch.Len(), ch.Cap()})
		v, err = core.Await(co, ch.Recv())
		require.NoError(t, err)
		assert.Equal(t, 2, v)
		assert.Equal(t, tasksync.ErrClosed, core.Do(co, ch.Recv()))
	})
}

func TestLastValueOutlivesCloseAndItsReceiver(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, co *core.Co) {
		ch := tasksync.NewChan[int](1)
		waits, tasks := lineUp(t, co, resource{wait: func() wait { return valueWait(ch.Recv()) }}, 3)
		require.NoError(t, ch.TrySend(1))
		ch.Close()
		require.Equal(t, core.ErrPending, waits[1].poll(co, &tasks[1]), "it left while a value might come back")
		waits[0].cancel()
		require.NoError(t, waits[1].poll(co, &tasks[1]))
		assert.Equal(t, []probe{{1}, {1}, {1}}, tasks)
		assert.Equal(t, tasksync.ErrClosed, waits[2].poll(co, &tasks[2]))
	})
}

func TestBufferKeepsOrderAsItGrowsWrapsAndEmpties(t *testing.T) {
	for _, capacity := range []int{1, 3, 4, 5, 100, math.MaxInt} {
		ch := tasksync.NewChan[int](capacity)
		sent, received := 0, 0
		receive := func(n int) {
			for range n {
				v, err := ch.TryRecv()
				require.NoError(t, err)
				require.Equal(t, received, v)
				received++
			}
		}
		for round := range 60 {
			for range min(round, capacity-ch.Len()) {
				require.NoError(t, ch.TrySend(sent))
				sent++
			}
			if receive(ch.Len() / 3); round%20 == 19 {
				receive(ch.Len())
			}
		}
		_, err := ch.TryRecv()
		assert.Equal(t, tasksync.ErrEmpty, err)
	}
}

// A modelOp is a send or a receive that has been polled and has not finished.
type modelOp struct {
	sends bool
	value int
	poll  func(*probe) (int, error)
	core.Canceler
	probe
}

// chanModel drives a Chan by hand, and holds it against a slice.
type chanModel struct {
	t       *rapid.T
	co      *core.Co
	ch      *tasksync.Chan[int]
	values  []int
	waiting []*modelOp // oldest first
	closed  bool
}

// ready reports whether op can finish: it is within the first so many of its kind.
func (m *chanModel) ready(op *modelOp) bool {
	free := len(m.values)
	if op.sends {
		free = m.ch.Cap() - free
	}
	if m.closed && (op.sends || free == 0) {
		return true
	}
	for _, other := range m.waiting[:slices.Index(m.waiting, op)] {
		if other.sends == op.sends {
			free--
		}
	}
	return free > 0
}

func (m *chanModel) start(sends bool, value int) {
	op := &modelOp{sends: sends, value: value}
	if sends {
		f := m.ch.Send(value)
		op.Canceler, op.poll = f, func(p *probe) (int, error) { _, err := poll(m.co, p, f); return 0, err }
	} else {
		f := m.ch.Recv()
		op.Canceler, op.poll = f, func(p *probe) (int, error) { return poll(m.co, p, f) }
	}
	m.waiting = append(m.waiting, op)
	m.poll(len(m.waiting) - 1)
}

func (m *chanModel) poll(i int) {
	op := m.waiting[i]
	ready := m.ready(op)
	v, err := op.poll(&op.probe)
	switch {
	case !ready:
		assert.Equal(m.t, core.ErrPending, err)
		return
	case m.closed && (op.sends || len(m.values) == 0):
		assert.Equal(m.t, tasksync.ErrClosed, err)
	case op.sends:
		assert.NoError(m.t, err)
		m.values = append(m.values, op.value)
	default:
		assert.NoError(m.t, err)
		assert.Equal(m.t, m.values[0], v)
		m.values = m.values[1:]
	}
	m.waiting = slices.Delete(m.waiting, i, i+1)
}

func (m *chanModel) step(n int) {
	switch action, pick := n%100, n/100; {
	case action < 50 || len(m.waiting) == 0:
		m.start(action%2 == 0, n)
	case action < 85:
		m.poll(pick % len(m.waiting))
	case action < 99:
		i := pick % len(m.waiting)
		m.waiting[i].Cancel()
		m.waiting = slices.Delete(m.waiting, i, i+1)
	default:
		m.ch.Close()
		m.closed = true
	}
	for _, op := range m.waiting {
		if m.ready(op) != (op.wakes == 1) {
			m.t.Errorf("ready is %v after %d wakes", m.ready(op), op.wakes)
		}
	}
}

func TestChanAgreesWithAModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		capacity := rapid.IntRange(1, 6).Draw(t, "capacity")
		steps := rapid.SliceOfN(rapid.IntRange(0, 9999), 50, 400).Draw(t, "steps")
		rapid.SyncTest(t, func(t *rapid.T) { // so that no grant expires
			inTask(t, func(co *core.Co) {
				m := chanModel{t: t, co: co, ch: tasksync.NewChan[int](capacity)}
				for _, n := range steps {
					m.step(n)
				}
			})
		})
	})
}
