package future

import (
	"math/rand/v2"

	"github.com/rouse-rt/rouse/core"
)

// An Arm is a position in a select.
type Arm uint8

// The arms, in the order of the arguments. The zero Arm is none of them.
const (
	First Arm = iota + 1
	Second
	Third
	Fourth
)

// A Choice is the result of a select. Arm says which future finished, also if
// it failed, and the field of the same name has its value.
type Choice[A, B, C, D any] struct {
	Arm    Arm
	First  A
	Second B
	Third  C
	Fourth D
}

// A Selector is what a select in a loop keeps from one round to the next: whose
// turn it is, and the room for its arms. Declare one before the loop, and rounds
// after the first allocate nothing. The zero value is ready to use, by one task.
type Selector struct {
	room core.Canceler // the last round's *selection
}

// Select2 returns a future that finishes with whichever of a and b does so
// first, and cancels the other. It stops at the first arm that is ready, so a
// loser takes nothing from its source; what else cancelling loses is in each
// arm's own doc, and [Keep] shields an arm from it. Cancelling the select
// cancels every arm.
//
// It is fair: the first round starts at a random arm, and each later one just
// after the last winner. Outside a loop, s may be nil.
func Select2[A, B any, FA core.Future[A], FB core.Future[B]](
	s *Selector, a FA, b FB,
) core.Future[Choice[A, B, core.Void, core.Void]] {
	return newRound(s, 2, a, b, noArm{}, noArm{})
}

// Select3 is [Select2] with three arms.
func Select3[A, B, C any, FA core.Future[A], FB core.Future[B], FC core.Future[C]](
	s *Selector, a FA, b FB, c FC,
) core.Future[Choice[A, B, C, core.Void]] {
	return newRound(s, 3, a, b, c, noArm{})
}

// Select4 is [Select2] with four arms.
func Select4[A, B, C, D any, FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D]](
	s *Selector, a FA, b FB, c FC, d FD,
) core.Future[Choice[A, B, C, D]] {
	return newRound(s, 4, a, b, c, d)
}

type noArm = never[core.Void]

type selection[A, B, C, D any, FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D]] struct {
	a     child[A, FA]
	b     child[B, FB]
	c     child[C, FC]
	d     child[D, FD]
	rotor rotor
	busy  bool // the round is not over, so its room cannot be used again
}

func newRound[A, B, C, D any, FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D]](
	s *Selector, arms uint8, a FA, b FB, c FC, d FD,
) *selection[A, B, C, D, FA, FB, FC, FD] {
	if s == nil {
		s = new(Selector)
	}
	r, ok := s.room.(*selection[A, B, C, D, FA, FB, FC, FD])
	if !ok || r.busy {
		r = &selection[A, B, C, D, FA, FB, FC, FD]{rotor: rotor{first: rand.N(arms), n: arms}}
		s.room = r
	}
	r.a, r.b = child[A, FA]{f: a}, child[B, FB]{f: b}
	r.c, r.d = child[C, FC]{f: c, over: arms < 3}, child[D, FD]{f: d, over: arms < 4}
	r.busy = true
	return r
}

func (r *selection[A, B, C, D, FA, FB, FC, FD]) Poll(cx *core.Context) (won Choice[A, B, C, D], err error) {
	decided := r.rotor.poll(cx, func(i uint8) bool {
		switch won.Arm = First + Arm(i); won.Arm {
		case First:
			won.First, err = r.a.poll(cx)
		case Second:
			won.Second, err = r.b.poll(cx)
		case Third:
			won.Third, err = r.c.poll(cx)
		case Fourth:
			won.Fourth, err = r.d.poll(cx)
		}
		return err != core.ErrPending
	})
	if !decided {
		return Choice[A, B, C, D]{}, core.ErrPending
	}
	r.Cancel()
	return won, err
}

func (r *selection[A, B, C, D, FA, FB, FC, FD]) Cancel() {
	// Not in a defer: after a panic, Cancel comes again and must find this round.
	r.cancelArms()
	r.busy = false
}

func (r *selection[A, B, C, D, FA, FB, FC, FD]) cancelArms() {
	defer r.d.cancel()
	defer r.c.cancel()
	defer r.b.cancel()
	r.a.cancel()
}
