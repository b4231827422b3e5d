package pubsub

import (
	"context"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// overhead is about what a message costs besides its bytes.
const overhead = 128

// Publish returns a future that hands m to the executors with subscribers of the
// topic, and gives the number of those. It waits while the hub's backlog is full,
// or a subscriber of the topic is catching up. If it is cancelled, nobody gets m.
func (h *Hub[M]) Publish(topic string, m M) *PublishFuture[M] {
	return &PublishFuture[M]{hub: h, topic: topic, message: m, cost: min(m.Len()+overhead, h.options.Backlog)}
}

// PublishFuture is the future of [Hub.Publish].
type PublishFuture[M Message] struct {
	hub     *Hub[M]
	topic   string
	message M
	cost    int // of the backlog

	resumed  tasksync.NotifiedFuture
	room     tasksync.AcquireFuture
	waitsFor wait
}

type wait uint8

const (
	forNothing wait = iota
	forResume
	forRoom
)

// Poll implements [core.Future].
func (f *PublishFuture[M]) Poll(cx *core.Context) (subscribers int, err error) {
	for {
		switch f.waitsFor {
		case forResume:
			_, err = f.resumed.Poll(cx)
		case forRoom:
			if _, err = f.room.Poll(cx); err == nil {
				if subscribers, ok := f.post(); ok {
					return subscribers, nil
				}
			}
		}
		if err != nil {
			return 0, err
		}
		f.check()
	}
}

// Wait blocks until m is published or ctx ends. It is for goroutines: a task gets
// [core.ErrInsideTask].
func (f *PublishFuture[M]) Wait(ctx context.Context) (subscribers int, err error) {
	if err := core.CheckBlocking("PublishFuture.Wait", "Publish(topic, m)"); err != nil {
		return 0, err
	}
	for err == nil {
		if f.check(); f.waitsFor == forResume {
			err = f.resumed.Wait(ctx)
		} else if err = f.room.Wait(ctx); err == nil {
			if subscribers, ok := f.post(); ok {
				return subscribers, nil
			}
		}
	}
	return 0, err
}

// Cancel implements [core.Canceler].
func (f *PublishFuture[M]) Cancel() {
	switch f.waitsFor {
	case forResume:
		f.resumed.Cancel()
	case forRoom:
		f.room.Cancel()
	}
	f.waitsFor = forNothing
}

// check decides what to wait for next.
func (f *PublishFuture[M]) check() {
	h := f.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.topics.Get(f.topic); t != nil && t.pauses > 0 {
		f.waitsFor, f.resumed = forResume, h.resumed.Notified()
	} else {
		f.waitsFor, f.room = forRoom, h.backlog.Acquire(f.cost)
	}
}

// A post is a message on its way to executors. The last of them frees its cost.
type post[M Message] struct {
	message M
	cost    int
	holders atomic.Int32
}

func (h *Hub[M]) release(p *post[M]) {
	if p.holders.Add(-1) == 0 {
		h.backlog.Release(p.cost)
	}
}

// post gives the room back, and reports false, if the topic has been paused meanwhile.
func (f *PublishFuture[M]) post() (subscribers int, ok bool) {
	h, p := f.hub, &post[M]{message: f.message, cost: f.cost}
	f.waitsFor = forNothing
	p.holders.Store(1)
	defer h.release(p)

	idle := make([]*worker[M], 0, 8)
	h.mu.Lock()
	t := h.topics.Get(f.topic)
	if t != nil && t.pauses > 0 {
		h.mu.Unlock()
		return 0, false
	}
	if h.published++; t != nil {
		for _, g := range t.groups {
			p.holders.Add(1)
			subscribers += g.count
			w := g.worker
			if w.inboxPosts == nil {
				w.inboxPosts = w.server.BeginDelivery()
			}
			if w.inbox = append(w.inbox, event[M]{group: g, post: p, count: int32(g.count)}); !w.busy {
				w.busy, idle = true, append(idle, w)
			}
		}
	}
	h.mu.Unlock()
	for _, w := range idle {
		core.Spawn(w.ex, w) // unlocked: a closed executor cancels it at once
	}
	return subscribers, true
}
