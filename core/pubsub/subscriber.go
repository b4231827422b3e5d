package pubsub

import (
	"math"
	"slices"
	"strings"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
)

// A Subscriber is one connection's place in a hub. Only the tasks of its
// executor may use it, and its owner defers Close.
type Subscriber[M Message] struct {
	target Target[M]
	worker *worker[M] // nil once closed
	topics []subscription[M]
	index  map[*group[M]]int // of topics, if there are more than searchedTopics
	batch  uint64            // a bit for each message of the worker's batch that it is due
}

const searchedTopics = 8

type subscription[M Message] struct {
	group *group[M]
	// place is its index in group.members. While it waits in line behind older
	// messages, it is the negative number of that event.
	place int
}

// Subscribe returns a subscriber for target, on cx's executor, that gets what is
// published on the given topics from now on.
func (h *Hub[M]) Subscribe(cx *core.Context, target Target[M], topics ...string) *Subscriber[M] {
	h.mu.Lock()
	w := h.workers[cx.Executor()]
	if w == nil {
		w = &worker[M]{hub: h, ex: cx.Executor(), server: shutdown.Of(cx.Executor())}
		h.workers[w.ex] = w
	}
	w.subscribers++
	h.subscribers++
	h.mu.Unlock()

	s := &Subscriber[M]{target: target, worker: w, topics: make([]subscription[M], 0, len(topics))}
	for _, name := range topics {
		s.Add(name)
	}
	return s
}

// Len returns the number of the subscriber's topics.
func (s *Subscriber[M]) Len() int { return len(s.topics) }

// Add subscribes to a topic, and reports whether that is new.
func (s *Subscriber[M]) Add(name string) bool {
	w := s.worker
	if w == nil {
		return false
	}
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	g := w.find(name)
	if g == nil {
		g = w.newGroup(name)
	} else if s.position(g) >= 0 {
		return false
	}
	g.count++
	w.tickets = (w.tickets + 1) % math.MaxInt32
	e := event[M]{group: g, joins: s, ticket: int32(-1 - w.tickets)}
	s.topics = append(s.topics, subscription[M]{g, int(e.ticket)})
	if s.index != nil {
		s.index[g] = len(s.topics) - 1
	} else if len(s.topics) > searchedTopics {
		s.reindex()
	}
	if w.busy {
		w.queueJoin(e)
	} else {
		e.join()
	}
	return true
}

// queueJoin needs Hub.mu. The backlog does not count joins, so those that have been
// withdrawn are dropped before the inbox grows.
func (w *worker[M]) queueJoin(e event[M]) {
	if len(w.inbox) == cap(w.inbox) {
		w.inbox = slices.DeleteFunc(w.inbox, func(e event[M]) bool { return e.joins != nil && e.waiting() < 0 })
		w.inbox = slices.Grow(w.inbox, len(w.inbox)) // which keeps the searches rare
	}
	w.inbox = append(w.inbox, e)
}

// find needs Hub.mu, as does newGroup.
func (w *worker[M]) find(name string) *group[M] {
	if t := w.hub.topics.Get(name); t != nil {
		for _, g := range t.groups {
			if g.worker == w {
				return g
			}
		}
	}
	return nil
}

func (w *worker[M]) newGroup(name string) *group[M] {
	t := w.hub.topics.Get(name)
	if t == nil {
		t = &topic[M]{name: strings.Clone(name)} // it may be a part of a whole request
		w.hub.topics.Set(t.name, t)
	}
	g := &group[M]{topic: t, worker: w}
	t.groups = append(t.groups, g)
	return g
}

// position returns the index of g in s.topics, or -1.
func (s *Subscriber[M]) position(g *group[M]) int {
	if s.index == nil {
		return slices.IndexFunc(s.topics, func(t subscription[M]) bool { return t.group == g })
	}
	if i, ok := s.index[g]; ok {
		return i
	}
	return -1
}

func (s *Subscriber[M]) reindex() {
	if s.index = nil; len(s.topics) > searchedTopics {
		s.index = make(map[*group[M]]int, len(s.topics))
		for i, t := range s.topics {
			s.index[t.group] = i
		}
	}
}

// waiting returns the index of the subscription that waits for e, or -1.
func (e event[M]) waiting() int {
	if i := e.joins.position(e.group); i >= 0 && e.joins.topics[i].place == int(e.ticket) {
		return i
	}
	return -1
}

// join makes a member of e's subscriber, and reports false if that has left meanwhile.
func (e event[M]) join() bool {
	s, g, i := e.joins, e.group, e.waiting()
	if i < 0 {
		return false
	}
	s.topics[i].place, g.members = len(g.members), append(g.members, s)
	return true
}

// Remove leaves a topic, and reports whether s was in it. No message of the topic
// is written after that.
func (s *Subscriber[M]) Remove(name string) bool {
	w := s.worker
	if w == nil {
		return false
	}
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	i := s.position(w.find(name))
	if i < 0 {
		return false
	}
	s.leave(s.topics[i])
	delete(s.index, s.topics[i].group)
	room := cap(s.topics)
	if s.topics = swapRemove(s.topics, i); cap(s.topics) < room {
		s.reindex()
	} else if s.index != nil && i < len(s.topics) {
		s.index[s.topics[i].group] = i
	}
	return true
}

// leave needs Hub.mu.
func (s *Subscriber[M]) leave(sub subscription[M]) {
	g := sub.group
	s.batch &^= g.batch
	if sub.place >= 0 {
		if g.members = swapRemove(g.members, sub.place); sub.place < len(g.members) {
			moved := g.members[sub.place]
			moved.topics[moved.position(g)].place = sub.place
		}
	}
	if g.count--; g.count > 0 {
		return
	}
	t := g.topic
	if t.groups = swapRemove(t.groups, slices.Index(t.groups, g)); len(t.groups) == 0 {
		s.worker.hub.topics.Delete(t.name)
	}
}

// swapRemove puts the last element in the place of element i, and gives back
// memory that is mostly unused.
func swapRemove[T any](s []T, i int) []T {
	last := len(s) - 1
	s[i] = s[last]
	clear(s[last:])
	if s = s[:last]; cap(s) > 16 && len(s) < cap(s)/4 {
		return slices.Clone(s)
	}
	return s
}

// Close leaves every topic. It does not close the connection.
func (s *Subscriber[M]) Close() {
	w := s.worker
	if w == nil {
		return
	}
	w.caughtUp(s)
	h := w.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, sub := range s.topics {
		s.leave(sub)
	}
	h.subscribers--
	if w.subscribers--; w.subscribers == 0 {
		delete(h.workers, w.ex)
	}
	*s = Subscriber[M]{}
}
