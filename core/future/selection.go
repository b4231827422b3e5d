package future

import (
	"math/bits"
	"math/rand/v2"

	"github.com/rouse-rt/rouse/core"
)

type noArm = never[core.Void]

// A selection is one round of a select. It keeps a bit for each arm in place of a
// [child], so that it is hardly larger than its arms.
type selection[
	A, B, C, D, E, F, G, H any,
	FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D],
	FE core.Future[E], FF core.Future[F], FG core.Future[G], FH core.Future[H],
] struct {
	a FA
	b FB
	c FC
	d FD
	e FE
	f FF
	g FG
	h FH

	order    roundRobin
	live     uint8 // a bit for each arm that has neither finished nor been cancelled
	busy     bool  // the round is not over, so its room cannot be used again
	retained bool  // nor can it ever be: the result may yet be discarded
}

func newRound[
	A, B, C, D, E, F, G, H any,
	FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D],
	FE core.Future[E], FF core.Future[F], FG core.Future[G], FH core.Future[H],
](s *Selector, arms uint8, a FA, b FB, c FC, d FD, e FE, f FF, g FG, h FH) *selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH] {
	if s == nil {
		s = new(Selector)
	}
	r, ok := s.room.(*selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH])
	if ok = ok && r.order.n == arms; !ok || r.busy || r.retained {
		order := roundRobin{first: rand.N(arms), n: arms}
		if ok {
			order = r.order
		}
		r = &selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH]{order: order}
		s.room = r
	}
	r.a, r.b, r.c, r.d, r.e, r.f, r.g, r.h = a, b, c, d, e, f, g, h
	r.live, r.busy = 1<<arms-1, true
	return r
}

func (r *selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH]) Poll(cx *core.Context) (won Choice8[A, B, C, D, E, F, G, H], err error) {
	if !r.busy {
		return won, errOver
	}
	decided := r.order.poll(cx, func(i uint8) bool {
		switch won.Arm = First + Arm(i); won.Arm {
		case First:
			won.First, err = pollOneOf(cx, r.a)
		case Second:
			won.Second, err = pollOneOf(cx, r.b)
		case Third:
			won.Third, err = pollOneOf(cx, r.c)
		case Fourth:
			won.Fourth, err = pollOneOf(cx, r.d)
		case Fifth:
			won.Fifth, err = pollOneOf(cx, r.e)
		case Sixth:
			won.Sixth, err = pollOneOf(cx, r.f)
		case Seventh:
			won.Seventh, err = pollOneOf(cx, r.g)
		case Eighth:
			won.Eighth, err = pollOneOf(cx, r.h)
		}
		return err != core.ErrPending
	})
	if !decided {
		return Choice8[A, B, C, D, E, F, G, H]{}, core.ErrPending
	}
	r.live &^= 1 << (won.Arm - First)
	r.Cancel()
	return won, err
}

func (r *selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH]) Cancel() {
	defer func() {
		if r.live != 0 { // an arm's Cancel has panicked
			r.Cancel()
		}
	}()
	for r.live != 0 {
		arm := First + Arm(bits.TrailingZeros8(r.live))
		r.live &= r.live - 1
		switch arm {
		case First:
			cancelInPlace(&r.a)
		case Second:
			cancelInPlace(&r.b)
		case Third:
			cancelInPlace(&r.c)
		case Fourth:
			cancelInPlace(&r.d)
		case Fifth:
			cancelInPlace(&r.e)
		case Sixth:
			cancelInPlace(&r.f)
		case Seventh:
			cancelInPlace(&r.g)
		case Eighth:
			cancelInPlace(&r.h)
		}
	}
	r.busy = false
}

func (r *selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH]) Discard(won Choice8[A, B, C, D, E, F, G, H]) {
	switch won.Arm {
	case First:
		core.Discard(r.a, won.First)
	case Second:
		core.Discard(r.b, won.Second)
	case Third:
		core.Discard(r.c, won.Third)
	case Fourth:
		core.Discard(r.d, won.Fourth)
	case Fifth:
		core.Discard(r.e, won.Fifth)
	case Sixth:
		core.Discard(r.f, won.Sixth)
	case Seventh:
		core.Discard(r.g, won.Seventh)
	case Eighth:
		core.Discard(r.h, won.Eighth)
	}
}

func (r *selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH]) retain() {
	r.retained = true
	retain(r.a)
	retain(r.b)
	retain(r.c)
	retain(r.d)
	retain(r.e)
	retain(r.f)
	retain(r.g)
	retain(r.h)
}
