// Package lease keeps the closing of a connection from cutting off the output of
// the buffered layers on top of it. A server closes through the layers, by a
// Slot; anybody else's Close waits for them, by Holds.
package lease

import "io"

// A Slot is embedded in whatever can be lent. Only its executor touches it.
// Only a lent connection points back at its layer: in any other, that cycle
// would keep its finalizer from running.
type Slot struct{ layer *io.Closer }

// unclaimed marks a slot that is lent and has no layer. It is never written.
var unclaimed io.Closer

type holder interface{ leaseSlot() *Slot }

func (s *Slot) leaseSlot() *Slot { return s }

// Lend marks c, which embeds a Slot, as one that Reclaim will close.
func Lend(c io.Closer) {
	if h, ok := c.(holder); ok {
		h.leaseSlot().layer = &unclaimed
	}
}

// Claim records that closing c is now up to layer, if c is lent.
func Claim(c, layer io.Closer) {
	if h, ok := c.(holder); ok && h.leaseSlot().layer != nil {
		h.leaseSlot().layer = new(layer)
		Lend(layer)
	}
}

// Reclaim closes the topmost layer of c, or c itself if it has none.
func Reclaim(c io.Closer) error {
	if h, ok := c.(holder); ok {
		if layer := h.leaseSlot().layer; layer != nil && *layer != nil {
			return Reclaim(*layer)
		}
	}
	return c.Close()
}
