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
	task   *core.Task // the last to poll it, while the turn knows of it
	header []byte     // comes first, and is not counted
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
type Turn struct{ state atomic.Pointer[turnState] }

// Only ex touches the other fields.
type turnState struct {
	ex       *core.Executor
	current  *Large
	finished map[*core.Task]*Large // by another task, and not polled since
}

// Finish pushes the rest of the large write, if any. Waiting for its future to
// do so would hang if that has been set aside.
func (t *Turn) Finish(cx *core.Context, ifFull IfFull) error {
	if s := t.state.Load(); s != nil {
		return s.finish(cx, ifFull)
	}
	return nil
}

func (s *turnState) finish(cx *core.Context, ifFull IfFull) error {
	if s.ex != cx.Executor() {
		return core.ErrWrongExecutor
	}
	w := s.current
	if w == nil {
		return nil
	}
	s.current = nil // or a writer that checks the turn would come back here
	err := w.push(cx, ifFull)
	switch {
	case err != nil:
		s.current = w
	case w.task != cx.Task():
		s.finished[w.task] = w
	}
	return err
}

// Poll gives the count of bytes taken, also with an error.
func (w *Large) Poll(cx *core.Context) (n int, err error) {
	if s := w.turn.state.Load(); s != nil && s.ex == cx.Executor() {
		w.Cancel()
		w.resume(s, cx.Task())
	}
	if len(w.rest()) > 0 {
		if err = w.turn.Finish(cx, Wait); err != nil {
			return w.result(err)
		}
	}
	if err = w.push(cx, Wait); err == core.ErrPending && w.taken > 0 {
		w.takeTurn(cx)
	}
	return w.result(err)
}

func (w *Large) result(err error) (int, error) {
	if err == core.ErrPending {
		return 0, err
	}
	return w.Written(), err
}

// resume takes over from the task's earlier write of the same slices. Either w
// was made afresh for this poll, or the bytes are to go twice. Both come out
// right if w goes on, and the other starts again should it be polled.
func (w *Large) resume(s *turnState, task *core.Task) {
	for _, other := range [...]*Large{s.current, s.finished[task]} {
		if other != nil && other.task == task && w.taken == 0 && w.sameBytes(other) {
			other.Cancel()
			w.progress, other.progress = other.progress, progress{}
		}
	}
}

func (w *Large) takeTurn(cx *core.Context) {
	s := w.turn.state.Load()
	if s == nil {
		s = &turnState{ex: cx.Executor(), finished: map[*core.Task]*Large{}}
		w.turn.state.Store(s)
	}
	s.current, w.task = w, cx.Task()
}

func (w *Large) sameBytes(other *Large) bool {
	return bytes.Equal(w.header, other.header) && slices.EqualFunc(w.bufs, other.bufs, func(a, b []byte) bool {
		return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
	})
}

func (w *Large) push(cx *core.Context, ifFull IfFull) (err error) {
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
	start := w.taken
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
	if w == nil || w.task == nil {
		return
	}
	if s := w.turn.state.Load(); s != nil {
		if s.current == w {
			s.current = nil
		} else if s.finished[w.task] == w {
			delete(s.finished, w.task)
		}
		if s.current == nil && len(s.finished) == 0 {
			w.turn.state.Store(nil)
		}
	}
	w.task = nil
}

// Written returns how many bytes have been taken.
func (w *Large) Written() int {
	if w == nil {
		return 0
	}
	return max(w.taken-len(w.header), 0)
}
