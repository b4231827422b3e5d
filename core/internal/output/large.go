package output

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
)

// A Large is a write that is taken in parts, and the state of its future. Its
// methods Cancel and Written accept nil, which stands for a small write.
type Large struct {
	to     Writer
	turn   *Turn
	ex     *core.Executor // set before it takes the turn
	header []byte         // comes first, and is not counted
	bufs   [][]byte
	progress
}

type progress struct {
	taken  int // with the header
	slice  int // 0 for the header, or 1 + an index in bufs
	offset int // in that slice
}

// NewLarge returns a write of header and bufs, which it does not change.
func NewLarge(to Writer, turn *Turn, header []byte, bufs ...[]byte) *Large {
	return &Large{to: to, turn: turn, header: header, bufs: bufs}
}

// A Turn holds the large write that is under way on a connection. Every other
// write calls Finish first, so that the bytes of two never mix.
type Turn struct{ current atomic.Pointer[Large] }

// Finish pushes the rest of the large write, if any. Waiting for its future to
// do so would hang if that has been set aside.
func (t *Turn) Finish(cx *core.Context, ifFull IfFull) error {
	if w := t.current.Load(); w != nil && ifFull != Exceed {
		return w.push(cx, ifFull)
	}
	return nil
}

// Poll gives the count of bytes taken, also with an error.
func (w *Large) Poll(cx *core.Context) (int, error) {
	err := w.takeTurn(cx)
	if err == nil {
		err = w.push(cx, Wait)
	}
	if err == core.ErrPending {
		return 0, err
	}
	w.Cancel()
	return w.Written(), err
}

func (w *Large) takeTurn(cx *core.Context) error {
	current := w.turn.current.Load()
	if current == w {
		return nil
	}
	if w.ex != cx.Executor() { // an intruder may be reading it
		w.ex = cx.Executor()
	}
	switch {
	case current == nil || len(w.rest()) == 0:
		return nil
	case current.ex == w.ex && w.taken == 0 && w.sameBytes(current):
		// Either w was made afresh for this poll, or the bytes are to go twice.
		// Both come out right if w goes on, and the other starts again if polled.
		w.progress, current.progress = current.progress, progress{}
		w.turn.current.Store(w)
		return nil
	}
	return current.push(cx, Wait)
}

func (w *Large) sameBytes(other *Large) bool {
	return bytes.Equal(w.header, other.header) && slices.EqualFunc(w.bufs, other.bufs, func(a, b []byte) bool {
		return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
	})
}

func (w *Large) push(cx *core.Context, ifFull IfFull) (err error) {
	if w.ex != cx.Executor() {
		return core.ErrWrongExecutor
	}
	for err == nil && len(w.rest()) > 0 {
		if ifFull == Wait && !cx.Proceed() {
			return core.ErrPending
		}
		err = w.step(cx, ifFull)
	}
	return err
}

// step gives the writer [Whole] bytes or more, or all that is left.
func (w *Large) step(cx *core.Context, ifFull IfFull) (err error) {
	// The turn is vacant meanwhile, or a writer that checks it would come back here.
	start, hadTurn := w.taken, w.turn.current.CompareAndSwap(w, nil)
	defer func() {
		if hadTurn || w.taken > start {
			w.turn.current.Store(w)
		}
	}()
	if err := w.to.BeginWrite(cx, ifFull); err != nil {
		return err
	}
	defer end(cx, w.to, &err)
	for p := w.rest(); len(p) > 0 && w.taken-start < Whole; p = w.rest() {
		n, err := writeSome(cx, w.to, p)
		if err != nil {
			return err
		}
		w.taken, w.offset = w.taken+n, w.offset+n
		cx.SpendBytes(n)
	}
	return nil
}

// rest returns what is left of the first slice that is not used up.
func (w *Large) rest() []byte {
	for ; w.slice <= len(w.bufs); w.slice, w.offset = w.slice+1, 0 {
		p := w.header
		if w.slice > 0 {
			p = w.bufs[w.slice-1]
		}
		if w.offset < len(p) {
			return p[w.offset:]
		}
	}
	return nil
}

// Cancel lets other writes go on.
func (w *Large) Cancel() {
	if w != nil {
		w.turn.current.CompareAndSwap(w, nil)
	}
}

// Written returns how many bytes have been taken.
func (w *Large) Written() int {
	if w == nil {
		return 0
	}
	return max(w.taken-len(w.header), 0)
}
