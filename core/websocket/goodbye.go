package websocket

import (
	"time"

	"github.com/rouse-rt/rouse/core"
)

// This file picks the moment at which a stopping server sends its close frame.

// lastRequests is how long a peer that never pauses can put the goodbye off.
const lastRequests = 500 * time.Millisecond

// leave says goodbye when the handler has answered what has come: now, or in the
// first read that finds nothing.
func (c *Conn) leave(cx *core.Context, grace time.Duration) {
	if c.set(leaving); c.paused(cx) {
		c.goAway()
		return
	}
	first := min(lastRequests, grace/4)
	g := &lateGoodbye{c: c, rest: grace - grace/4 - first}
	g.timer.Reset(first)
	core.Spawn(cx, g)
}

// paused reports whether the handler has no message, and no more of one is in sight.
func (c *Conn) paused(cx *core.Context) bool { return !c.is(busy) && c.in == nil && !cx.Exhausted() }

func (c *Conn) goAway() { _ = c.startClose(GoingAway, "the server is stopping") } // a read gives the error

// A lateGoodbye is the task that ends the wait for a pause. After lastRequests it waits
// only for the message in hand, and it leaves a quarter of the grace for the handshake.
type lateGoodbye struct {
	c     *Conn
	timer core.Timer
	rest  time.Duration // for the message in hand
}

func (g *lateGoodbye) Poll(cx *core.Context) (core.Void, error) {
	for c := g.c; !c.is(closeSent); {
		if _, err := g.timer.Poll(cx); err != nil {
			c.waiters.Add(cx.Waker())
			return core.Void{}, err
		}
		if c.is(hurried) || !c.is(busy) {
			c.goAway()
		}
		c.set(hurried)
		g.timer.Reset(g.rest)
	}
	g.Cancel()
	return core.Void{}, nil
}

func (g *lateGoodbye) Cancel() { g.timer.Stop() }
