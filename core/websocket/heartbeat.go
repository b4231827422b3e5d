package websocket

import (
	"fmt"
	"math"
	"os"

	"github.com/gobwas/ws"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// A heartbeat looks at the peer once an interval. Traffic only sets a flag, so it
// costs no reading of the clock.
type heartbeat struct {
	timer    core.Timer
	progress uint32 // of the output, at the last look
	backlog  bool   // the peer had not taken it all then
	heard    bool   // bytes have come since
	asked    bool   // a ping or the close frame has had no answer
	pongs    uint8  // sent past the high-water mark, since there was last room
}

var errSilent = fmt.Errorf("the peer does not answer: %w", os.ErrDeadlineExceeded)

// look reports whether the peer has taken more of a backlog. Small writes prove
// nothing: the kernel of a peer that is stuck acknowledges them.
func (h *heartbeat) look(c *Conn) (moved bool) {
	u := c.conn.Unsent()
	backlog := u.Queued+u.InKernel > 0
	moved = (h.backlog || u.Queued > 0) && u.Progress != h.progress
	h.progress, h.backlog = u.Progress, backlog
	return moved
}

// wait follows whatever else a read or a write waits for. It gives
// core.ErrPending, or the error with which it has dropped the peer.
func (c *Conn) wait(cx *core.Context) error {
	h, interval := &c.heartbeat, c.config.pingInterval()
	if c.closeSent {
		interval = closeTimeout
	}
	for {
		if _, err := h.timer.Poll(cx); err != nil {
			return err
		}
		switch moved := h.look(c); {
		case moved:
			h.asked = c.closeSent
		case h.heard && !c.closeSent:
			h.asked = false
		case h.asked:
			if !c.closeSent {
				_ = c.conn.Abort() // nothing more would get through
			}
			return c.finish(cx, &CloseError{Code: AbnormalClosure, Err: errSilent})
		default:
			h.asked = true
			_ = c.control(cx, netio.Exceed, ws.OpPing, nil) // a read gives the error
		}
		h.heard = false
		h.timer.Reset(interval)
	}
}

// pong answers a ping. A peer that does not read gets a bounded number of answers.
func (c *Conn) pong(cx *core.Context, payload []byte) {
	h := &c.heartbeat
	if err := c.control(cx, netio.Refuse, ws.OpPong, payload); err == nil {
		h.pongs = 0
	} else if h.pongs < math.MaxUint8 {
		h.pongs++
		_ = c.control(cx, netio.Exceed, ws.OpPong, payload) // a read gives the error
	}
}
