package wspeer

import "sync"

// A Writer is a connection whose writes block.
type Writer[M any] interface {
	Write(M) error
	// Abort closes the connection at once, which also ends its reader.
	Abort()
}

// An Outbox is the backlog of a Writer. Its goroutine and its queue exist only
// while messages wait, so an idle connection pays for neither.
type Outbox[M any] struct {
	mu      sync.Mutex
	queue   []M
	writing bool
}

// Send queues m for w, or aborts w if Backlog messages are already queued.
func (o *Outbox[M]) Send(w Writer[M], m M) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case !o.writing:
		o.writing = true
		go o.drain(w, m)
	case len(o.queue) < Backlog:
		o.queue = append(o.queue, m)
	default:
		w.Abort()
	}
}

func (o *Outbox[M]) drain(w Writer[M], m M) {
	for more := true; more; m, more = o.next() {
		if w.Write(m) != nil {
			w.Abort()
		}
	}
}

func (o *Outbox[M]) next() (m M, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.queue, o.writing = nil, false
		return m, false
	}
	m, o.queue = o.queue[0], o.queue[1:]
	return m, true
}
