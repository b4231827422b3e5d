package lease

import (
	"io"
	"sync/atomic"
)

// Holds is embedded in a socket, and counts the layers that have output for it.
// While there are any, Close only asks them to finish, and the last one closes.
type Holds struct{ state atomic.Uint32 }

// The parts of Holds.state.
const (
	asked   = 1
	oneHold = 2
)

func (h *Holds) leaseHolds() *Holds { return h }

func holdsOf(c io.Closer) *Holds {
	if h, ok := c.(interface{ leaseHolds() *Holds }); ok {
		return h.leaseHolds()
	}
	return nil
}

// Postpone is for Close. It reports whether the socket must stay open for now.
func Postpone(h *Holds) bool { return h.state.Or(asked) >= oneHold }

// Hold keeps c open until Release, if it embeds Holds.
func Hold(c io.Closer) {
	if h := holdsOf(c); h != nil {
		h.state.Add(oneHold)
	}
}

// Release ends a Hold, and carries out a Close that was waiting for it.
func Release(c io.Closer) {
	if h := holdsOf(c); h != nil && h.state.Add(^uint32(oneHold-1)) == asked {
		_ = c.Close() // its caller has returned already
	}
}

// CloseAsked reports whether c's Close has been called.
func CloseAsked(c io.Closer) bool {
	h := holdsOf(c)
	return h != nil && h.state.Load()&asked != 0
}
