package stream

import (
	"cmp"
	"net"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/internal/output"
)

const (
	// DefaultReadLimit is the size of the largest frame, until
	// [Stream.SetReadLimit] changes it.
	DefaultReadLimit = 1 << 20

	maxReadLimit = 1 << 29 // twice this still fits a 32-bit int
)

// A Stream cuts the input of a [Conn] into frames, and gathers the writes of one
// poll into one system call. It borrows memory only while it holds input. It has
// every method of a Conn.
//
// Any tasks of one executor may share a Stream. It moves to another executor when
// its socket does.
type Stream struct {
	conn
	in      *input // nil while nothing is unread or lent
	readers core.WakerSet
	turn    output.Turn
	batch   *bufpool.Buffer               // small writes of this poll, if batchOn is set
	batchOn atomic.Pointer[core.Executor] // atomic, so that another executor can be turned away

	limit      int32
	batchSize  uint16
	readSize   readSize
	eof        bool // the Conn has given io.EOF
	finalToken bool // a SplitFunc has given bufio.ErrFinalToken
	closed     bool
}

// New returns a Stream that owns c, and closes it.
func New(c Conn) *Stream { return &Stream{conn: c, limit: DefaultReadLimit, batchSize: largestBatch} }

// Reset drops the unread input, and makes s a stream on c with the same settings.
// It leaves the old Conn open, and has to follow the end of any write to that. So a
// protocol can take a Stream from a pool only while a connection has input.
func (s *Stream) Reset(c Conn) {
	s.Discard(s.Buffered())
	s.trim()
	s.conn, s.in, s.readers = c, nil, core.WakerSet{}
	s.eof, s.finalToken, s.closed = false, false, false
}

// SetReadLimit sets the size of the largest frame, up to 512 MB. Reading a
// larger one gives [ErrTooLong].
func (s *Stream) SetReadLimit(n int) { s.limit = int32(min(max(n, 0), maxReadLimit)) }

// Close drops the unread input, and closes the Conn.
func (s *Stream) Close() error {
	if s.closed {
		return net.ErrClosed
	}
	s.closed = true
	s.readers.Wake(nil)
	if s.in != nil {
		// Not pooled: a task that still borrows a frame must not see another's bytes.
		bufpool.Poison(s.in.pooled.Bytes())
		s.in = nil
	}
	return cmp.Or(s.endBatchNow(), s.conn.Close())
}
