package netio

import (
	"errors"

	"github.com/rouse-rt/rouse/core/internal/output"
)

// DefaultHighWater is how much queued output makes a write wait, until
// SetHighWater changes it.
const DefaultHighWater = 64 << 10

// ErrFull is the result of a write that may not wait, at the high-water mark.
var ErrFull = errors.New("netio: output is full")

// IfFull tells BeginWrite what to do at the high-water mark.
type IfFull = output.IfFull

const (
	// Wait gives core.ErrPending, and wakes the task when there is room.
	Wait = output.Wait
	// Refuse gives [ErrFull].
	Refuse = output.Refuse
	// Exceed goes on, also past a deadline, and sends at once. It is for the few
	// bytes of a protocol's own that cannot wait, such as its goodbye.
	Exceed = output.Exceed
)

// Unsent says how far a connection's output has come.
type Unsent struct {
	Queued   int // bytes in the send queue
	InKernel int // bytes that a TCP peer has not acknowledged, on Linux and macOS
	// Progress changes whenever the peer takes more.
	Progress uint32
}
