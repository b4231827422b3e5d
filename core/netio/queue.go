package netio

import (
	"sync"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/internal/output"
)

const (
	smallestChunk = 2 << 10
	// bookkeeping is about the memory of a queue or a chunk, without its bytes.
	bookkeeping = 128
)

// A sendQueue holds the output that the kernel has not taken. A Conn has one
// only while there is some, while it lingers, after KeepOpen, or after sending has
// failed.
// Conn.mu guards it.
//
// Output never lies unattended: a write is under way, it is held for the end of
// the poll, or it has a sender. Conn.unlock sees to that.
type sendQueue struct {
	ex      *core.Executor
	chunks  []chunk
	size    int
	counted int // how much of size the executor's Stats have
	grown   int // memory that no poll has counted yet

	writing bool // a write has begun and not ended; closing waits for that
	urgent  bool // it began with Exceed
	held    bool // the end of the poll will send it
	blocked bool // the last send found the kernel full
	lingers bool // Close is waiting for the peer
	sender  *sender

	// Only while there is a sender.
	writers  core.WakerSet // wait for room
	flushers core.WakerSet // wait for the queue to be empty

	kept    bool          // by KeepOpen; the queue then stays, for closers
	closers core.WakerSet // wait for the descriptor to be free

	err  error // permanent
	lost bool  // err cost queued bytes
}

// A chunk is unsent bytes in a pooled buffer or, if buf is nil, a caller's.
type chunk struct {
	data []byte
	buf  *bufpool.Buffer
}

var sendQueues = sync.Pool{New: func() any { return new(sendQueue) }}

// append copies p. Chunks grow with the queue, so a short one pins little memory.
func (q *sendQueue) append(p []byte) {
	q.size += len(p)
	for last := new(chunk); len(p) > 0; {
		if n := len(q.chunks); n > 0 {
			last = &q.chunks[n-1]
		}
		if len(last.buf.Room()) == 0 {
			buf := bufpool.Get(min(max(len(p), 2*cap(last.buf.Bytes()), smallestChunk), output.Whole))
			q.chunks, q.grown = append(q.chunks, chunk{buf.Bytes(), buf}), q.grown+len(buf.Room())
			continue
		}
		n := copy(last.buf.Room(), p)
		last.buf.Added(n)
		last.data, p = last.data[:len(last.data)+n], p[n:]
	}
}

// share adds p, which is not empty, without copying it.
func (q *sendQueue) share(p []byte) {
	q.chunks, q.size, q.grown = append(q.chunks, chunk{data: p}), q.size+len(p), q.grown+bookkeeping
}

// unshare takes back what is left of the last share, and returns its length.
func (q *sendQueue) unshare() int {
	if q.size == 0 {
		return 0
	}
	last := len(q.chunks) - 1
	n := len(q.chunks[last].data)
	q.chunks[last] = chunk{}
	q.chunks, q.size = q.chunks[:last], q.size-n
	return n
}

// consume drops the first n bytes.
func (q *sendQueue) consume(n int) {
	if q.size -= n; q.size < q.counted {
		q.count(q.size)
	}
	for i := range q.chunks {
		c := &q.chunks[i]
		if n < len(c.data) {
			c.data, q.chunks = c.data[n:], q.chunks[i:]
			return
		}
		if n -= len(c.data); c.buf != nil {
			bufpool.Put(c.buf)
		}
		*c = chunk{}
	}
	q.chunks = q.chunks[:0]
}

// count tells the executor's Stats that n bytes wait here.
func (q *sendQueue) count(n int) {
	if n != q.counted {
		q.ex.CountQueued(n - q.counted)
		q.counted = n
	}
}

// wakeAll has every waiter and the sender look at the connection again.
func (q *sendQueue) wakeAll() {
	q.writers.Wake(nil)
	q.flushers.Wake(nil)
	q.wakeSender()
}

func (q *sendQueue) wakeSender() {
	if q.sender != nil {
		q.sender.task.Wake(nil)
	}
}

func (q *sendQueue) dismissSender() {
	q.wakeAll()
	q.sender = nil
}
