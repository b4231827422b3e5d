package stream

import (
	"net"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/lease"
)

const (
	// DefaultReadLimit is the size of the largest frame, until
	// [Stream.SetReadLimit] changes it.
	DefaultReadLimit = 1 << 20
	// DefaultHighWater is how much buffered output makes a write wait, until
	// [Stream.SetHighWater] changes it.
	DefaultHighWater = 64 << 10

	maxSetting = 1 << 29 // twice this still fits a 32-bit int
)

// A Stream buffers both directions of a [Conn], and cuts its input into frames.
// It borrows memory only while it holds bytes.
//
// Output leaves unasked, at the latest when the task that wrote it next waits or
// ends. What the Conn has no room for is left to a background task, so a read
// never waits for a write. An error in sending is permanent: later writes give
// it, and so does a read that would otherwise wait for an answer.
//
// Any tasks of one executor may share a Stream. After a Flush it may move to
// another executor, as its Conn may.
type Stream struct {
	conn      Conn
	leaseSlot                //nolint:unused // package lease finds it by its method
	ex        *core.Executor // the last to use it
	in        *input         // nil while nothing is unread or lent
	out       *output        // nil while nothing is unsent, and no write has failed
	readers   core.WakerSet

	limit, highWater int32
	readSize         readSize
	ticks            uint8 // not yet charged to a budget
	holdsAbove       uint8 // of layers on top of this one

	eof        bool // the Conn has given io.EOF
	finalToken bool // a SplitFunc has given bufio.ErrFinalToken
	wroteLast  bool // no read of the Conn has followed the last write
	ending     bool // CloseWrite follows the output
	closed     bool
}

// New returns a Stream that owns c, and closes it. Closing a netio.Conn under it
// instead loses no output either.
func New(c Conn) *Stream {
	s := &Stream{conn: c, limit: DefaultReadLimit, highWater: DefaultHighWater}
	lease.Claim(c, s)
	return s
}

// SetReadLimit sets the size of the largest frame, up to 512 MB. Reading a
// larger one gives [ErrTooLong].
func (s *Stream) SetReadLimit(n int) { s.limit = int32(min(max(n, 0), maxSetting)) }

// SetHighWater sets how much buffered output makes WriteAll wait and TryWrite give
// [ErrFull], up to 512 MB.
func (s *Stream) SetHighWater(n int) {
	s.highWater = int32(min(max(n, 1), maxSetting))
	if s.out != nil {
		s.out.waiters.Wake(nil)
	}
}

// use starts every operation that has a context.
func (s *Stream) use(cx *core.Context) error {
	if s.closed {
		return net.ErrClosed
	}
	if s.ex != cx.Executor() {
		return enter(cx, s)
	}
	return nil
}

func (s *Stream) under() Conn { return s.conn }
