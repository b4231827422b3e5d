package pubsub

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shrinkmap"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// A Message has been encoded already, and never changes.
type Message interface {
	// Len returns about how many bytes it holds.
	Len() int
}

// A Target is a subscriber's connection. Only its executor calls it.
type Target[M Message] interface {
	// Output returns where messages go, or nil once no more may.
	Output() stream.Conn
	// Encoded returns the bytes of m for this connection. Nobody changes them.
	Encoded(m M) []byte
}

// Bytes is a message that is the same for every connection.
type Bytes []byte

// Len implements [Message].
func (b Bytes) Len() int { return len(b) }

// To returns the target that writes [Bytes] to c.
func To(c stream.Conn) Target[Bytes] { return plain{c} }

type plain struct{ c stream.Conn }

func (p plain) Output() stream.Conn  { return p.c }
func (plain) Encoded(m Bytes) []byte { return m }

// Options say what a hub does about those who fall behind. A field that is not
// positive has its default.
type Options struct {
	// Limit is how many bytes may be queued for a subscriber: 1 MB by default. It
	// applies only above the connection's high-water mark.
	Limit int
	// Patience is how long a subscriber may stay above half its limit, and still
	// have the publishers of its topics wait when it reaches the limit: two seconds
	// by default. Each half limit that it reads earns it that time again, so a burst
	// drops nobody who reads at that rate.
	Patience time.Duration
	// Skip has a subscriber that is past both miss messages. By default its
	// connection is aborted.
	Skip bool
	// Backlog is how many bytes may be published and not yet written to every
	// subscriber, before publishers wait: 1 MB by default.
	Backlog int
}

// A Hub has topics. It is safe from any goroutine, and needs no closing.
type Hub[M Message] struct {
	options Options
	backlog *tasksync.Semaphore
	resumed tasksync.Notify // some topic is no longer paused

	mu          sync.Mutex
	topics      shrinkmap.Map[string, *topic[M]]
	workers     map[*core.Executor]*worker[M]
	subscribers int64
	published   int64

	delivered, skipped, aborted, missed atomic.Int64
}

// A topic exists while it has subscribers. Hub.mu guards it.
type topic[M Message] struct {
	name   string
	groups []*group[M]
	pauses int // by subscribers that are at their limit
}

// A group is a topic's subscribers on one executor.
type group[M Message] struct {
	topic  *topic[M]
	worker *worker[M]
	count  int // under Hub.mu; it includes those that are not members yet

	// Executor only.
	members []*Subscriber[M]
	batch   uint64 // a bit for each of its messages in the worker's batch
}

// New returns a hub with no topics.
func New[M Message](o Options) *Hub[M] {
	o.Limit, o.Backlog = cmp.Or(max(o.Limit, 0), 1<<20), cmp.Or(max(o.Backlog, 0), 1<<20)
	o.Patience = cmp.Or(max(o.Patience, 0), 2*time.Second)
	return &Hub[M]{options: o, backlog: tasksync.NewSemaphore(o.Backlog), workers: map[*core.Executor]*worker[M]{}}
}

// Stats is a view of a hub. All but the first two count from its start. Each
// subscriber that Publish counts ends up in Delivered, Skipped or Missed.
type Stats struct {
	Topics, Subscribers int64
	Published           int64
	Delivered           int64 // messages put in a subscriber's send queue
	Skipped             int64 // messages that a subscriber past its limit missed
	Aborted             int64 // subscribers
	Missed              int64 // messages whose subscriber left, closed or failed first
}

// Stats is safe from any goroutine.
func (h *Hub[M]) Stats() Stats {
	h.mu.Lock()
	defer h.mu.Unlock()
	return Stats{int64(h.topics.Len()), h.subscribers, h.published, h.delivered.Load(), h.skipped.Load(), h.aborted.Load(), h.missed.Load()}
}
