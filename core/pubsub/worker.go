package pubsub

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shrinkmap"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
)

// A worker is a hub's side on one executor, and the task that runs there while
// messages wait. It takes them in batches. It first marks each subscriber with
// the messages that it is due, and then writes to each once. It can yield anywhere.
type worker[M Message] struct {
	hub    *Hub[M]
	ex     *core.Executor
	server *shutdown.State // nil unless ex is a server's worker

	// Under Hub.mu.
	inbox       []event[M]
	inboxPosts  *shutdown.Deliveries // a stopping server waits for them
	busy        bool                 // the task has been spawned
	subscribers int
	tickets     int

	// Executor only.
	taken      []event[M] // from the inbox, and not in a batch yet
	takenPosts *shutdown.Deliveries
	batch      []event[M] // its posts; bit i of a mask stands for batch[i]
	owed       int        // the subscribers that Publish counted for them, less those served or skipped
	joins      []joiner[M]
	groups     []*group[M]      // whose members are still to be marked
	cursor     int              // members of the last of those that are left, or -1 for all
	due        []*Subscriber[M] // marked
	written    int              // of due
	lagging    shrinkmap.Map[*Subscriber[M], *lag[M]]
}

const batchSize = 64 // the bits of a mask

// An event is a post for a group, or a subscriber that joins it.
type event[M Message] struct {
	group  *group[M]
	post   *post[M]
	joins  *Subscriber[M]
	count  int32 // of the group, when the post came
	ticket int32 // tells this join from a later one
}

type joiner[M Message] struct {
	event[M]
	after int // so many posts of the batch came before it
}

func (w *worker[M]) Poll(cx *core.Context) (core.Void, error) {
	for cx.Proceed() {
		switch {
		case len(w.groups) > 0:
			w.markMembers(cx)
		case len(w.joins) > 0:
			w.markJoiner(cx)
		case w.written < len(w.due):
			s := w.due[w.written]
			w.written++
			w.deliver(cx, s)
		default:
			if w.endBatch(); !w.nextBatch() {
				return core.Void{}, nil
			}
			cx.SpendBytes(0)
		}
	}
	return core.Void{}, core.ErrPending
}

// nextBatch reports false, having ended the task's turn, if nothing waits.
func (w *worker[M]) nextBatch() bool {
	if len(w.taken) == 0 {
		w.takenPosts.End()
		w.hub.mu.Lock()
		w.taken, w.inbox = w.inbox, nil
		w.takenPosts, w.inboxPosts = w.inboxPosts, nil
		busy := len(w.taken) > 0
		w.busy = busy
		w.hub.mu.Unlock()
		if !busy {
			return false
		}
	}
	for ; len(w.taken) > 0 && len(w.batch) < batchSize; w.taken = w.taken[1:] {
		e := w.taken[0]
		if w.taken[0] = (event[M]{}); e.post == nil {
			w.joins = append(w.joins, joiner[M]{e, len(w.batch)})
			continue
		}
		if e.group.batch == 0 {
			w.groups = append(w.groups, e.group)
		}
		e.group.batch |= 1 << len(w.batch)
		w.batch = append(w.batch, e)
		w.owed += int(e.count)
	}
	w.cursor = -1
	return true
}

// markMembers goes backwards. One that leaves meanwhile is replaced by the last,
// so nobody is missed.
func (w *worker[M]) markMembers(cx *core.Context) {
	last := len(w.groups) - 1
	g := w.groups[last]
	if w.cursor < 0 || w.cursor > len(g.members) {
		w.cursor = len(g.members)
	}
	const stride = 8 // members for one charge to the budget
	for end := max(w.cursor-stride, 0); w.cursor > end; w.cursor-- {
		w.mark(g.members[w.cursor-1], g.batch)
	}
	if cx.SpendBytes(0); w.cursor == 0 {
		w.groups[last] = nil
		w.groups, w.cursor = w.groups[:last], -1
	}
}

func (w *worker[M]) markJoiner(cx *core.Context) {
	j := w.joins[0]
	if w.joins = w.joins[1:]; j.join() {
		w.mark(j.joins, j.group.batch>>j.after<<j.after)
	}
	cx.SpendBytes(0)
}

func (w *worker[M]) mark(s *Subscriber[M], messages uint64) {
	if s.batch == 0 && messages != 0 {
		w.due = append(w.due, s)
	}
	s.batch |= messages
}

func (w *worker[M]) endBatch() {
	if w.owed > 0 {
		w.hub.missed.Add(int64(w.owed))
		w.owed = 0
	}
	for _, e := range w.batch {
		e.group.batch = 0
		w.hub.release(e.post)
	}
	clear(w.batch)
	w.batch, w.joins, w.due, w.written = w.batch[:0], nil, nil, 0
}

// Cancel comes as the executor stops, or after a target has panicked. It drops the
// messages, so that publishers do not wait for them.
func (w *worker[M]) Cancel() {
	for more := true; more; more = w.nextBatch() {
		for _, j := range w.joins {
			j.join()
		}
		for _, s := range w.due {
			s.batch = 0
		}
		w.groups = nil
		w.endBatch()
	}
}
