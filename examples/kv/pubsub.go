package main

import (
	"log"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// maxBacklog is how far a subscriber may fall behind before it is disconnected.
const maxBacklog = 32 << 20

// A hub has the subscribers of one worker, and only that worker touches it.
type hub struct {
	ex          *core.Executor
	subscribers map[string]map[*stream.Stream]bool // by channel
}

type message struct {
	channel string
	encoded reply
}

func newHub(ex *core.Executor) *hub {
	return &hub{ex: ex, subscribers: map[string]map[*stream.Stream]bool{}}
}

func (h *hub) join(c *client, channel string) {
	if c.channels == nil {
		c.channels = map[string]bool{}
		c.stream.SetHighWater(maxBacklog)
	}
	if h.subscribers[channel] == nil {
		h.subscribers[channel] = map[*stream.Stream]bool{}
	}
	c.channels[channel], h.subscribers[channel][c.stream] = true, true
}

func (h *hub) leave(c *client) {
	for channel := range c.channels {
		if delete(h.subscribers[channel], c.stream); len(h.subscribers[channel]) == 0 {
			delete(h.subscribers, channel)
		}
	}
}

// deliver never waits, so a subscriber that stops reading holds nobody up.
func (h *hub) deliver(cx *core.Context, m *message) (receivers int64) {
	for s := range h.subscribers[m.channel] {
		switch err := s.TryWrite(cx, m.encoded); err {
		case nil:
			receivers++
		case stream.ErrFull:
			log.Printf("disconnecting a subscriber of %.64q that is %d MB behind", m.channel, maxBacklog>>20)
			_ = s.Close() // its handler reports that, as it does any other error
		}
	}
	return receivers
}

//rouse:future
func publish(co *core.Co, own *hub, hubs []*hub, m *message) (int64, error) {
	total := own.deliver(co.Context(), m)
	for _, h := range hubs {
		if h == own {
			continue
		}
		receivers, err := core.Await(co, core.Spawn(h.ex, core.PollFunc[int64](func(cx *core.Context) (int64, error) {
			return h.deliver(cx, m), nil
		})))
		if err != nil {
			return 0, err
		}
		total += receivers
	}
	return total, nil
}
