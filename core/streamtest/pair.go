package streamtest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core/internal/memconn"
	"github.com/rouse-rt/rouse/core/stream"
)

// Faults says what may go wrong with a [Pair], as the handler sees it. The zero
// value is a sound connection.
type Faults struct {
	// ShortReads and ShortWrites cut the bytes into pieces of random sizes, down to
	// one byte. Without them a piece is all that a call can move.
	ShortReads, ShortWrites bool

	// Delay is the longest that a piece waits; half of them do. A write that may
	// not wait, such as TryWrite, is not delayed.
	Delay time.Duration

	// StallWithin, if positive, stops one direction before one of its first
	// StallWithin bytes: for StallFor, or for ever if that is zero. As on a socket,
	// stalled output holds writes up only once the buffers are full, at 128 KB.
	StallWithin int
	StallFor    time.Duration

	// ResetWithin, if positive, resets the connection in place of one of the first
	// ResetWithin bytes that the handler reads, or of those that it writes. Unread
	// bytes are lost, and both ends get an error that matches syscall.ECONNRESET.
	ResetWithin int
}

// Pair is [stream.Pair] with faults: conn is for the handler, and peer for the
// test. The same seed and the same calls give the same faults. A stall or a reset
// does not happen if its direction carries too few bytes to reach it.
//
// Deadlines, Close and Abort end a wait during a delay or a stall. Pair panics if
// a field of f is negative.
func Pair(seed uint64, f Faults) (conn, peer stream.Conn) {
	if min(f.StallWithin, f.ResetWithin) < 0 || min(f.Delay, f.StallFor) < 0 {
		panic(fmt.Sprintf("streamtest: negative field in %+v", f))
	}
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	random := rand.New(rand.NewChaCha8(key))
	// Each has its own source, so that the order of reads and writes changes neither.
	newThrottle := func(name string, short bool, delay time.Duration) *throttle {
		return &throttle{
			name: name, short: short, delay: delay, stallAt: never, resetAt: never,
			stall:  cmp.Or(f.StallFor, memconn.Forever),
			random: rand.New(rand.NewPCG(random.Uint64(), random.Uint64())),
		}
	}
	reads, writes := newThrottle("input", f.ShortReads, f.Delay), newThrottle("output", f.ShortWrites, f.Delay)
	peerReads := newThrottle("output", false, 0)
	if f.StallWithin > 0 {
		[]*throttle{reads, peerReads}[random.IntN(2)].stallAt = random.Int64N(int64(f.StallWithin))
	}
	if f.ResetWithin > 0 {
		[]*throttle{reads, writes}[random.IntN(2)].resetAt = random.Int64N(int64(f.ResetWithin))
	}
	a, b := memconn.Pair()
	a.SetThrottles(reads, writes)
	b.SetThrottles(peerReads, nil)
	return a, b
}

// never is an offset that no stream reaches.
const never = -1

// A throttle is the faults of one end's reads, or of its writes.
type throttle struct {
	name             string
	random           *rand.Rand
	short            bool
	delay, stall     time.Duration
	stallAt, resetAt int64
	offset           int64
}

func (t *throttle) Pause() time.Duration {
	switch {
	case t.offset == t.stallAt:
		return t.stall
	case t.delay == 0 || t.random.IntN(2) == 0:
		return 0
	}
	return time.Duration(1 + t.random.Int64N(int64(t.delay)))
}

func (t *throttle) Take(n int) (int, error) {
	if t.offset == t.resetAt {
		return 0, fmt.Errorf("streamtest: after %d bytes of %s: %w", t.offset, t.name, syscall.ECONNRESET)
	}
	if t.short {
		// Every order of magnitude is as likely, so a long stream has tiny pieces too.
		magnitude := t.random.IntN(bits.Len(uint(n)) + 1)
		n = min(n, 1+t.random.IntN(1<<magnitude))
	}
	for _, fault := range []int64{t.stallAt, t.resetAt} {
		if fault > t.offset {
			n = int(min(int64(n), fault-t.offset))
		}
	}
	t.offset += int64(n)
	return n, nil
}
