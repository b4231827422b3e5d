package pollertest

import (
	"testing"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// moment is how long a check watches for something that must not happen.
const moment = 20 * time.Millisecond

// A rig drives a bare poller as the Reactor would. Only the test's goroutine
// uses it; each Wait runs on a new one, so that a hang is a failure with a message.
type rig struct {
	fixture
	newPoller func() (core.Poller, error)
	p         core.Poller
	closed    bool
	waiting   <-chan result // the Wait in progress, if any

	// reported has every token ever registered, with what has been reported
	// for it and not yet expected.
	reported map[core.Token]core.Interest
}

type result struct {
	n      int
	events []core.Event
	err    error
	took   time.Duration
}

func newRig(t *testing.T, newPoller func() (core.Poller, error), promise string) *rig {
	t.Helper()
	checkLeaks(t)
	return openRig(fixture{t, promise}, newPoller)
}

func openRig(f fixture, newPoller func() (core.Poller, error)) *rig {
	f.t.Helper()
	p, err := newPoller()
	f.must(err, "making a poller")
	r := &rig{fixture: f, newPoller: newPoller, p: p, reported: map[core.Token]core.Interest{}}
	f.t.Cleanup(r.close)
	return r
}

func (r *rig) close() {
	r.t.Helper()
	if r.closed {
		return
	}
	r.closed = true
	if r.waiting != nil { // a check has failed, and Close during a Wait is not allowed
		_ = r.p.Notify()
		return
	}
	done := make(chan error, 1)
	go func() { done <- r.p.Close() }()
	select {
	case err := <-done:
		if err != nil {
			r.t.Errorf("Poller rule 10 (Close): Close failed: %v", err)
		}
	case <-time.After(patience):
		r.t.Errorf("Poller rule 10 (Close): Close did not return. Wake the poller's goroutines before waiting for them.")
	}
}

// register registers e until the test ends, or until deregister is called.
func (r *rig) register(e end, t core.Token) (deregister func()) {
	r.t.Helper()
	r.reported[t] = 0
	r.must(r.p.Register(e.fd, t), "Register")
	registered := true
	deregister = func() {
		if registered && !r.closed {
			registered = false
			r.must(r.p.Deregister(e.fd), "Deregister")
		}
	}
	r.t.Cleanup(deregister)
	return deregister
}

func (r *rig) arm(e end, t core.Token, i core.Interest) {
	r.t.Helper()
	r.must(r.p.Arm(e.fd, t, i), "Arm")
}

// watch registers e and arms it for reading.
func (r *rig) watch(e end, t core.Token) (deregister func()) {
	r.t.Helper()
	deregister = r.register(e, t)
	r.arm(e, t, core.Readable)
	return deregister
}

func (r *rig) notify() {
	r.t.Helper()
	r.must(r.p.Notify(), "Notify")
}

// begin starts a Wait. Its slice is small, and has spare capacity that is not
// the poller's to use.
func (r *rig) begin(timeout time.Duration) {
	done := make(chan result, 1)
	r.waiting = done
	go func() {
		events, start := make([]core.Event, 3, 8), time.Now()
		n, err := r.p.Wait(events, timeout)
		done <- result{n, events, err, time.Since(start)}
	}()
}

// ends reports whether the Wait in progress returns within limit.
func (r *rig) ends(limit time.Duration) (result, bool) {
	r.t.Helper()
	var res result
	select {
	case res = <-r.waiting:
	case <-time.After(limit):
		return res, false
	}
	r.waiting = nil
	r.must(res.err, "Wait")
	if res.n < 0 || res.n > len(res.events) {
		r.fatalf("Wait returned %d for a slice of length %d. Keep what does not fit for the next call (rule 7).",
			res.n, len(res.events))
	}
	for _, e := range res.events[:res.n] {
		if _, ok := r.reported[e.Token]; !ok {
			r.fatalf("Wait reported token %#x, which was never registered. Return all 64 bits of the token "+
				"given to Register, and leave out the poller's own wake-ups (rule 1).", e.Token)
		}
		r.reported[e.Token] |= e.Ready
	}
	return res, true
}

// finish fails with the complaint unless the Wait in progress returns.
func (r *rig) finish(complaint string) result {
	r.t.Helper()
	res, ok := r.ends(patience)
	if !ok {
		r.fatalf("%s", complaint)
	}
	return res
}

func (r *rig) wait(timeout time.Duration) result {
	r.t.Helper()
	r.begin(timeout)
	return r.finish("Wait with a timeout of " + timeout.String() + " did not return (rule 6).")
}

// expect waits until token t has been reported with all of want, and takes the
// report, with its Hangup. It fails with the complaint if that never happens.
func (r *rig) expect(t core.Token, want core.Interest, complaint string) (hangup bool) {
	r.t.Helper()
	for end := time.Now().Add(patience); r.reported[t]&want != want; {
		if time.Now().After(end) {
			r.fatalf("%s", complaint)
		}
		if r.waiting == nil {
			r.begin(-1)
		}
		r.finish(complaint)
	}
	hangup = r.reported[t]&core.Hangup != 0
	r.reported[t] &^= want | core.Hangup
	return hangup
}

// settle takes and forgets events until there are none, so that the next
// expect needs a new one. The caller must not have anything ready that it
// means to expect.
func (r *rig) settle() {
	r.t.Helper()
	for i := 0; r.wait(time.Millisecond).n > 0; i++ {
		if i == 1000 {
			r.fatalf("Wait reports the same descriptors for ever, although they are not armed again, so an " +
				"executor would spin. Use edge-triggered or one-shot notification (rule 4).")
		}
	}
	for t := range r.reported {
		r.reported[t] = 0
	}
}

// block starts a Wait with no limit, and returns once it has stayed blocked for a moment.
func (r *rig) block() {
	r.t.Helper()
	for range 100 { // late events may end the first few
		r.begin(-1)
		if _, ended := r.ends(moment); !ended {
			return
		}
	}
	r.fatalf("Wait with a negative timeout keeps returning with nothing new to report. It must block (rules 4 and 6).")
}

func (r *rig) unblock() {
	r.t.Helper()
	r.notify()
	r.finish("Notify did not end the Wait in progress (rule 8).")
}
