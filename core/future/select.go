package future

import (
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
	Fifth
	Sixth
	Seventh
	Eighth
)

// A Choice8 is the result of a select. Arm says which future finished, also if
// it failed, and the field of the same name has its value. An arm that the select
// does not have is [core.Void], and takes no room.
type Choice8[A, B, C, D, E, F, G, H any] struct {
	Arm     Arm
	First   A
	Second  B
	Third   C
	Fourth  D
	Fifth   E
	Sixth   F
	Seventh G
	Eighth  H
}

// A Choice is the result of a select with up to four arms.
type Choice[A, B, C, D any] = Choice8[A, B, C, D, core.Void, core.Void, core.Void, core.Void]

// A Selector is what a select in a loop keeps from one round to the next: whose
// turn it is, and the room for its arms. Declare one before the loop, and rounds
// after the first allocate nothing. The zero value is ready to use, by one task.
//
// A round whose result a join or a [Group] holds keeps its room, and the next one
// allocates. A combinator of your own can discard a round's result only until the
// next round is made.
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
	return newRound(s, 2, a, b, noArm{}, noArm{}, noArm{}, noArm{}, noArm{}, noArm{})
}

// Select3 is [Select2] with three arms.
func Select3[A, B, C any, FA core.Future[A], FB core.Future[B], FC core.Future[C]](
	s *Selector, a FA, b FB, c FC,
) core.Future[Choice[A, B, C, core.Void]] {
	return newRound(s, 3, a, b, c, noArm{}, noArm{}, noArm{}, noArm{}, noArm{})
}

// Select4 is [Select2] with four arms.
func Select4[A, B, C, D any, FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D]](
	s *Selector, a FA, b FB, c FC, d FD,
) core.Future[Choice[A, B, C, D]] {
	return newRound(s, 4, a, b, c, d, noArm{}, noArm{}, noArm{}, noArm{})
}

// Select5 is [Select2] with five arms.
func Select5[
	A, B, C, D, E any,
	FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D],
	FE core.Future[E],
](
	s *Selector, a FA, b FB, c FC, d FD, e FE,
) core.Future[Choice8[A, B, C, D, E, core.Void, core.Void, core.Void]] {
	return newRound(s, 5, a, b, c, d, e, noArm{}, noArm{}, noArm{})
}

// Select6 is [Select2] with six arms.
func Select6[
	A, B, C, D, E, F any,
	FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D],
	FE core.Future[E], FF core.Future[F],
](
	s *Selector, a FA, b FB, c FC, d FD, e FE, f FF,
) core.Future[Choice8[A, B, C, D, E, F, core.Void, core.Void]] {
	return newRound(s, 6, a, b, c, d, e, f, noArm{}, noArm{})
}

// Select7 is [Select2] with seven arms.
func Select7[
	A, B, C, D, E, F, G any,
	FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D],
	FE core.Future[E], FF core.Future[F], FG core.Future[G],
](
	s *Selector, a FA, b FB, c FC, d FD, e FE, f FF, g FG,
) core.Future[Choice8[A, B, C, D, E, F, G, core.Void]] {
	return newRound(s, 7, a, b, c, d, e, f, g, noArm{})
}

// Select8 is [Select2] with eight arms.
func Select8[
	A, B, C, D, E, F, G, H any,
	FA core.Future[A], FB core.Future[B], FC core.Future[C], FD core.Future[D],
	FE core.Future[E], FF core.Future[F], FG core.Future[G], FH core.Future[H],
](
	s *Selector, a FA, b FB, c FC, d FD, e FE, f FF, g FG, h FH,
) core.Future[Choice8[A, B, C, D, E, F, G, H]] {
	return newRound(s, 8, a, b, c, d, e, f, g, h)
}
