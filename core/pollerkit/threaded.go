package pollerkit

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// Threaded returns a poller that waits on p from a goroutine of its own, and
// hands the events over a [Bridge]. It owns p. Events are then collected while
// tasks run, for the price of a goroutine switch at each wake.
func Threaded(p core.Poller) core.Poller {
	t := &threaded{Poller: p, bridge: NewBridge(), done: make(chan struct{})}
	go t.loop()
	return t
}

type threaded struct {
	core.Poller // Register, Arm and Deregister go straight through (rule 9)
	bridge      *Bridge
	closing     atomic.Bool
	done        chan struct{} // closed when loop has left p.Wait for good
}

func (t *threaded) loop() {
	defer close(t.done)
	events := make([]core.Event, 256)
	for !t.closing.Load() {
		n, err := t.Poller.Wait(events, -1)
		t.bridge.Post(events[:n]...)
		if err != nil {
			t.bridge.Fail(err)
			return
		}
	}
}

func (t *threaded) Wait(events []core.Event, timeout time.Duration) (int, error) {
	return t.bridge.Wait(events, timeout)
}

func (t *threaded) Notify() error { return t.bridge.Notify() }

func (t *threaded) Close() error {
	t.closing.Store(true)
	t.bridge.Close()
	if err := t.Poller.Notify(); err != nil {
		// Closing p under a Wait that cannot be ended would break rule 10.
		return errors.Join(errors.New("pollerkit: cannot stop the poller's goroutine"), err)
	}
	<-t.done
	return t.Poller.Close()
}
