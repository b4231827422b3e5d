package netio

import (
	"sync"
	"time"

	"github.com/rouse-rt/rouse/core"
)

const (
	minSendRetry = time.Millisecond
	maxSendRetry = 32 * time.Millisecond
)

// sendRetry wakes senders to try again, at growing intervals. macOS and the BSDs
// report a full Unix datagram receiver as ENOBUFS, and no event says when it has
// room. The next try also notices a deadline or Close.
//
// It uses Go's timer, since a core.Timer would tie the socket to one executor.
type sendRetry struct {
	mu      sync.Mutex
	waiters core.WakerSet
	delay   time.Duration
	running bool // a timer will call wake
}

func (r *sendRetry) wait(cx *core.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiters.Add(cx.Waker())
	if !r.running {
		r.running = true
		r.delay = min(max(2*r.delay, minSendRetry), maxSendRetry)
		time.AfterFunc(r.delay, r.wake)
	}
	return core.ErrPending
}

func (r *sendRetry) wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = false
	r.waiters.Wake(nil)
}

// reset makes the next interval the shortest.
func (r *sendRetry) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delay = 0
}
