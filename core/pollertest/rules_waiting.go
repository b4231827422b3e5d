package pollertest

import (
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

func zeroTimeoutDoesNotBlock(r *rig) {
	// The machine may hold up any one call, so the quickest counts.
	if !eventually(func() bool { return r.wait(0).took < 500*time.Microsecond }) {
		r.fatalf("Wait with a zero timeout sleeps. A busy executor calls it between tasks, so it must return at once.")
	}
	e, peer := r.socketPair()
	r.watch(e, 1)
	r.send(peer, "x")
	if !eventually(func() bool { r.wait(0); return r.reported[1]&core.Readable != 0 }) {
		r.fatalf("Wait with a zero timeout never reports a ready socket, so a busy executor would do no I/O.")
	}
}

// lasts checks that a Wait with nothing to report takes its whole timeout.
func (r *rig) lasts(timeout time.Duration, advice string) {
	r.t.Helper()
	if took := r.wait(timeout).took; took < timeout {
		r.fatalf("Wait with a timeout of %v and nothing to report returned after %v. %s", timeout, took, advice)
	}
}

func timeoutsAreKept(r *rig) {
	for _, timeout := range []time.Duration{moment, 1, 100 * time.Microsecond, 1500 * time.Microsecond} {
		r.lasts(timeout, "It must block for at least that long: round up.")
	}
	// An event cuts a Wait short, and its timeout must not affect the next one.
	e, peer := r.socketPair()
	for i, earlier := range []time.Duration{time.Hour, moment} {
		deregister := r.watch(e, core.Token(i))
		r.settle()
		r.begin(earlier)
		time.Sleep(2 * time.Millisecond)
		r.send(peer, "x")
		r.expect(core.Token(i), core.Readable, "a socket with data was not reported (rule 2).")
		r.drain(e)
		deregister()
		r.settle()
		if res := r.wait(2 * moment); res.n == 0 && res.took < 2*moment {
			r.fatalf("Wait returned early, probably at the timeout of the Wait before it.")
		}
	}
}

func endlessWaitBlocks(r *rig) {
	for _, timeout := range []time.Duration{-1, math.MinInt64, math.MaxInt64} {
		r.begin(timeout)
		idle := settlesDown(moment)
		if _, ended := r.ends(time.Millisecond); ended {
			r.fatalf("Wait with a timeout of %d ns returned with nothing to report. It must block until an event or "+
				"a Notify, or an idle executor spins.", timeout)
		}
		if !idle {
			r.fatalf("Wait with a timeout of %d ns burns CPU. It must sleep.", timeout)
		}
		r.unblock()
	}
}

func notifyIsRemembered(r *rig) {
	r.notify()
	r.begin(-1)
	r.finish("Notify came just before Wait, and Wait blocked. Remember a Notify until a Wait takes it.")
	r.lasts(moment, "One Notify must end one Wait, so clear it.")

	r.notify()
	r.wait(0)
	r.begin(time.Hour)
	r.finish("a Wait with a zero timeout used up a Notify. Keep it for the next Wait that may block.")

	for range 70_000 { // more than a pipe holds
		if err := r.p.Notify(); err != nil {
			r.fatalf("Notify failed after many calls with no Wait: %v. Let them count as one.", err)
		}
	}
	r.begin(-1)
	r.finish("many calls of Notify did not end the next Wait.")
}

func notifyRacesWait(r *rig) {
	r.block()
	r.unblock()
	for i, start := 0, time.Now(); time.Since(start) < 5*moment; i++ {
		r.begin(-1)
		for range i % 16 { // vary how far the Wait has got
			runtime.Gosched()
		}
		r.notify()
		r.finish("a Notify was lost as Wait was going to sleep. Checking for one and falling asleep must be one step.")
	}
}

func notifyAroundClose(r *rig) {
	var notifier sync.WaitGroup
	var stop atomic.Bool
	notifier.Go(func() {
		for !stop.Load() {
			_ = r.p.Notify() // it may fail once Close has begun
			runtime.Gosched()
		}
	})
	r.wait(-1)
	r.close()
	var heirs []end // they take the numbers that the poller had
	for range 8 {
		a, b := r.socketPair()
		heirs = append(heirs, a, b)
	}
	stop.Store(true)
	notifier.Wait()
	_ = r.p.Notify()
	for _, e := range heirs {
		if n, _ := sock.Read(e.fd, make([]byte, 8)); n > 0 {
			r.fatalf("Notify after Close wrote to a descriptor that now belongs to somebody else. Check for " +
				"Close under the lock that guards the write.")
		}
	}
}

func changesReachWait(r *rig) {
	e, peer := r.socketPair()
	r.send(peer, "x")
	r.block()
	deregister := r.watch(e, 1)
	r.expect(1, core.Readable, "a socket with data was registered and armed during a Wait, which did not notice. "+
		"Interrupt the Wait, or change the set that it is waiting on.")

	r.drain(e)
	r.arm(e, 1, core.Readable)
	r.block()
	deregister()
	e.close()
	if !eventually(func() bool { n, _ := sock.Read(peer.fd, make([]byte, 1)); return n == 0 }) {
		r.fatalf("a socket was deregistered and closed during a Wait, but its peer saw no EOF. The Wait still holds it.")
	}
	r.unblock()
}

func manyGoroutines(r *rig) {
	const workers, rounds = 4, 50
	var reports [workers * rounds]chan struct{} // by token
	for t := range reports {
		reports[t] = make(chan struct{})
		r.reported[core.Token(t)] = 0
	}
	quit := make(chan struct{})
	var all sync.WaitGroup
	defer all.Wait()
	defer close(quit)
	for w := range workers {
		e, peer := r.socketPair()
		r.send(peer, "x")
		all.Go(func() {
			for t := core.Token(w); t < workers*rounds; t += workers {
				err := errors.Join(r.p.Register(e.fd, t), r.p.Arm(e.fd, t, core.Readable), r.p.Notify())
				select {
				case <-reports[t]:
				case <-quit:
				}
				if err := errors.Join(err, r.p.Deregister(e.fd)); err != nil {
					r.t.Errorf("%s: a call failed while other goroutines used the poller: %v", r.promise, err)
					return
				}
			}
		})
	}
	for t, reported := range reports {
		r.expect(core.Token(t), core.Readable, "a ready socket was lost while several goroutines registered, armed "+
			"and deregistered theirs.")
		close(reported)
	}
}

func closeLeavesDescriptors(r *rig) {
	e, peer := r.socketPair()
	r.watch(e, 1)
	r.send(peer, "x") // an event that nobody takes must not hold up Close
	r.close()
	if n, err := sock.Read(e.fd, make([]byte, 8)); n != 1 {
		r.fatalf("after Close, reading a registered socket gave %d, %v. The poller must not read or close it.", n, err)
	}
}

func pollersAreIndependent(r *rig) {
	second := openRig(r.fixture, r.newPoller)
	e, peer := r.socketPair()
	second.watch(e, 1)
	r.close()
	second.send(peer, "x")
	second.expect(1, core.Readable, "closing one poller stopped another. Each executor has a poller of its own.")
}
