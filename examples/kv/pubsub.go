package main

import (
	"log"
	"sync"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// A broker knows which workers have subscribers of a channel. Workers share it.
type broker struct {
	mu        sync.Mutex
	channels  map[string]map[inbox]int64 // to the number of subscribers
	published uint64
}

// An inbox carries messages to one worker.
type inbox = *tasksync.Chan[*message]

type message struct {
	number  uint64
	channel string
	encoded reply
}

// count adds n subscribers, and returns the number of the last message.
func (b *broker) count(channel string, to inbox, n int64) uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.channels[channel] == nil {
		b.channels[channel] = map[inbox]int64{}
	}
	if b.channels[channel][to] += n; b.channels[channel][to] == 0 {
		deleteNested(b.channels, channel, to)
	}
	return b.published
}

// route numbers m, and says where it has to go.
func (b *broker) route(m *message) (inboxes []inbox, receivers int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.published++
	m.number = b.published
	for to, n := range b.channels[m.channel] {
		inboxes, receivers = append(inboxes, to), receivers+n
	}
	return inboxes, receivers
}

//rouse:future
func publish(co *core.Co, b *broker, m *message) (int64, error) {
	inboxes, receivers := b.route(m)
	for _, to := range inboxes {
		// An inbox is closed if its last subscriber has just left.
		if err := core.Do(co, to.Send(m)); err != nil && err != tasksync.ErrClosed {
			return 0, err
		}
	}
	return receivers, nil
}

// A hub has the subscribers of one worker, and only that worker touches it.
type hub struct {
	ex          *core.Executor
	broker      *broker
	inbox       inbox                         // served by a task while there are subscribers
	subscribers map[string]map[*client]uint64 // to the last message before it joined
}

func (h *hub) join(c *client, channel string) {
	if _, joined := h.subscribers[channel][c]; joined {
		return
	}
	if len(h.subscribers) == 0 {
		h.inbox = tasksync.NewChan[*message](64)
		core.Spawn(h.ex, deliverFuture(h, h.inbox))
	}
	if h.subscribers[channel] == nil {
		h.subscribers[channel] = map[*client]uint64{}
	}
	h.subscribers[channel][c] = h.broker.count(channel, h.inbox, 1)
	c.channels = append(c.channels, channel)
}

func (h *hub) leave(c *client) {
	for _, channel := range c.channels {
		h.broker.count(channel, h.inbox, -1)
		if deleteNested(h.subscribers, channel, c); len(h.subscribers) == 0 {
			h.inbox.Close()
		}
	}
}

// deliver waits for no subscriber, so one that stops reading holds nobody up.
// Messages that have queued up share a write.
//
//rouse:future
func deliver(co *core.Co, h *hub, from inbox) error {
	for {
		m, err := core.Await(co, from.Recv())
		if err != nil {
			return err // tasksync.ErrClosed when the last subscriber has left
		}
		h.fanOut(co.Context(), m)
	}
}

func (h *hub) fanOut(cx *core.Context, m *message) {
	for c, joinedAfter := range h.subscribers[m.channel] {
		// Any other error reaches the subscriber's own task.
		if m.number > joinedAfter && c.stream.TryWriteShared(cx, m.encoded) == stream.ErrFull {
			log.Printf("disconnecting a subscriber of %.64q: %v", m.channel, errBacklog)
			_ = c.stream.Abort()
		}
	}
}

func deleteNested[K comparable, V any](m map[string]map[K]V, outer string, inner K) {
	if delete(m[outer], inner); len(m[outer]) == 0 {
		delete(m, outer)
	}
}
