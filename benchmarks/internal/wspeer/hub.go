package wspeer

import (
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A Hub holds the topics of a gateway. Its zero value is ready, and any
// goroutine may use it.
type Hub[C any] struct {
	mu     sync.RWMutex
	topics map[string]*topic[C]
}

type topic[C any] struct {
	name        string
	subscribers []*Subscriber[C]
}

// A Subscriber is a library's connection, with its place in each of its topics.
type Subscriber[C any] struct {
	Conn          C
	subscriptions []subscription[C] // under the hub's lock
}

type subscription[C any] struct {
	topic *topic[C]
	index int // in topic.subscribers
}

func (s *Subscriber[C]) find(t *topic[C]) int {
	return slices.IndexFunc(s.subscriptions, func(sub subscription[C]) bool { return sub.topic == t })
}

// Subscribe adds s to the topics that it is not yet in.
func (h *Hub[C]) Subscribe(s *Subscriber[C], names ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.topics == nil {
		h.topics = map[string]*topic[C]{}
	}
	s.subscriptions = slices.Grow(s.subscriptions, len(names))
	for _, name := range names {
		t := h.topics[name]
		if t == nil {
			t = &topic[C]{name: strings.Clone(name)} // or it would keep the whole request line
			h.topics[t.name] = t
		}
		if s.find(t) < 0 {
			s.subscriptions = append(s.subscriptions, subscription[C]{t, len(t.subscribers)})
			t.subscribers = append(t.subscribers, s)
		}
	}
}

// Unsubscribe takes s out of a topic, if it is in it.
func (h *Hub[C]) Unsubscribe(s *Subscriber[C], name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := s.find(h.topics[name]); i >= 0 {
		h.remove(s.subscriptions[i])
		s.subscriptions = slices.Delete(s.subscriptions, i, i+1)
	}
}

// Leave takes s out of all its topics.
func (h *Hub[C]) Leave(s *Subscriber[C]) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, sub := range s.subscriptions {
		h.remove(sub)
	}
	s.subscriptions = nil
}

// remove moves the topic's last subscriber into the gap.
func (h *Hub[C]) remove(sub subscription[C]) {
	t, end := sub.topic, len(sub.topic.subscribers)-1
	last := t.subscribers[end]
	last.subscriptions[last.find(t)].index = sub.index
	t.subscribers[sub.index] = last
	if t.subscribers = slices.Delete(t.subscribers, end, end+1); end == 0 {
		delete(h.topics, t.name)
	}
}

// Publish calls send for each subscriber of a topic, and returns their number.
// Send must neither block nor use the hub.
func (h *Hub[C]) Publish(name string, send func(*C)) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	t := h.topics[name]
	if t == nil {
		return 0
	}
	for i, s := range t.subscribers {
		send(&s.Conn)
		// Writers that send has started end now, and the next ones reuse their
		// stacks. Otherwise there would be a goroutine for each subscriber at once.
		if i%64 == 63 {
			runtime.Gosched()
		}
	}
	return len(t.subscribers)
}
