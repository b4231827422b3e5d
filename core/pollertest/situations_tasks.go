package pollertest

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
)

func wakeAtTheEdgeOfSleep(s *stage) { s.raceWakes(1_000_000, 10*moment) }

// raceWakes wakes a task as soon as each poll of it is seen, which is just as
// the executor runs out of work. It stops after so many tries, or at the limit.
func (s *stage) raceWakes(tries int64, limit time.Duration) {
	var polls atomic.Int64
	var waker core.Waker // set before the first poll is counted
	core.Spawn(s.ex, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
		if waker == nil {
			waker = cx.Waker()
		}
		polls.Add(1)
		return core.Void{}, core.ErrPending
	}))
	start := time.Now()
	for try := int64(0); try <= tries && time.Since(start) < limit; try++ {
		for woken, spins := time.Now(), 1; polls.Load() <= try; spins++ {
			if spins%32 == 0 { // the executor may need this processor
				runtime.Gosched()
				if time.Since(woken) > patience {
					s.fatalf("wake %d came as the executor was going to sleep, and the task never ran.", try)
				}
			}
		}
		for range try % 64 { // vary how far the executor has got
			polls.Load()
		}
		waker.Wake()
	}
}

func movedFuture(s *stage) {
	c, peer := s.connect()
	read := c.Read(make([]byte, 1))
	pollOnce := func(co *core.Co) error {
		if _, err := read.Poll(co.Context()); err != core.ErrPending {
			return fmt.Errorf("a read with nothing to read gave %v", err)
		}
		return nil
	}
	// One earlier owner has ended, and one lives on.
	s.do("the first owner", pollOnce)
	s.start(func(co *core.Co) error { return errors.Join(pollOnce(co), core.Do(co, core.Sleep(time.Hour))) })
	heir := s.start(func(co *core.Co) error { return core.Do(co, read) })
	s.say(peer, "x")
	s.ends(heir, "the task that the read moved to", nil)
}

func busyTasks(s *stage) {
	roundTrip := s.echoes()
	a, b := s.socketPair()
	in, out := s.adopt(a), s.adopt(b)
	// It reads what it has just written, so only its budget makes it wait.
	alwaysReady := func(co *core.Co) error {
		for buf := make([]byte, 1); ; {
			if err := errors.Join(core.Do(co, out.WriteSome(buf)), core.Do(co, in.Read(buf))); err != nil {
				return err
			}
		}
	}
	alwaysYields := func(co *core.Co) error {
		for {
			if err := core.Do(co, core.Yield(co.Context())); err != nil {
				return err
			}
		}
	}
	for _, body := range []func(*core.Co) error{alwaysReady, alwaysYields} {
		hog := s.start(body)
		// The machine may hold up any one try, so the quickest counts.
		if !eventually(func() bool {
			start := time.Now()
			s.do("a timer", func(co *core.Co) error { return core.Do(co, core.Sleep(time.Millisecond)) })
			roundTrip()
			return time.Since(start) < busyLimit
		}) {
			s.fatalf("a timer of 1 ms and a round trip never took less than %v.", busyLimit)
		}
		hog.Abort()
		s.ends(hog, "the busy task", core.ErrCanceled)
	}

	child, timer := core.AsyncVoid(alwaysReady), core.Sleep(2*time.Millisecond)
	s.do("a timeout whose child spends the whole budget", func(co *core.Co) error {
		defer child.Cancel()
		return core.Do(co, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
			if _, err := child.Poll(cx); err != core.ErrPending {
				return core.Void{}, fmt.Errorf("the child ended: %w", err)
			}
			return timer.Poll(cx)
		}))
	})
}

func idle(s *stage) {
	roundTrip := s.echoes()
	roundTrip()
	ln := s.listen()
	s.start(func(co *core.Co) error { return core.Do(co, ln.Accept()) })
	s.start(func(co *core.Co) error { return core.Do(co, core.Sleep(time.Hour)) })
	s.staysIdle("with nothing to do")

	sleeps, cpu := s.ex.Stats().Sleeps, cpuTime()
	time.Sleep(time.Second)
	sleeps, cpu = s.ex.Stats().Sleeps-sleeps, cpuTime()-cpu
	if sleeps > 2 || cpu > moment {
		s.fatalf("in a second with nothing to do, the executor woke %d times and the process used %v of CPU.", sleeps, cpu)
	}
	roundTrip()
}
