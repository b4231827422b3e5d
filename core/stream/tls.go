package stream

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// A TLSConn is a [Conn] secured by TLS. It holds no goroutine, and no output
// across a wait. Give it to [New] to read and write with futures.
//
// Any goroutine may call Close, CloseWrite, Abort and ConnectionState, also while
// tasks read and write. The first two call the Conn underneath on that goroutine.
type TLSConn struct {
	// mu guards the fields below, and is held during every call that reads, writes or
	// closes the Conn underneath. None of those waits.
	mu      sync.Mutex
	raw     Stream         // buffers the input; output goes to the Conn under it, which never changes
	records recordLayer    // never replaced after the handshake
	ex      *core.Executor // of the last read or write
	writes  int32          // begun on ex, and not ended
	ending  ending         // what the last EndWrite has to do
}

// A recordLayer is crypto/tls, or the one of [Compact]. No method waits, and
// all but state need TLSConn.mu.
type recordLayer interface {
	// read decrypts from raw's buffer. It gives 0 and nil if it needs more.
	read(cx *core.Context, raw *Stream, p []byte) (int, error)
	// write takes some of p, inside a write that has begun on to.
	write(cx *core.Context, to Conn, p []byte) (int, error)
	// flush passes on all that write has taken, before that write ends.
	flush(cx *core.Context, to Conn) error
	// end sends close_notify, once.
	end(cx *core.Context, to Conn, how ending) error
	state() tls.ConnectionState
}

// ConnectionState describes the handshake: server name, protocol, certificates.
// On a compact connection, its ExportKeyingMaterial gives an error.
func (c *TLSConn) ConnectionState() tls.ConnectionState { return c.records.state() }

// PollRead implements [Conn]. As in crypto/tls, a stream that ends without
// close_notify gives io.EOF between records and io.ErrUnexpectedEOF inside one.
func (c *TLSConn) PollRead(cx *core.Context, p []byte) (n int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending == closed {
		return 0, net.ErrClosed
	}
	if err := c.raw.mayRead(cx); err != nil {
		return 0, err
	}
	_ = c.flushRecords(cx) // a bad record would end writing; the next write gives an error
	for n < len(p) && err == nil {
		var more int
		if more, err = c.records.read(cx, &c.raw, p[n:]); more == 0 && err == nil {
			if n > 0 {
				break
			}
			err = c.raw.fill(cx)
		}
		n += more
	}
	if c.raw.Buffered() == 0 {
		c.raw.trim()
	}
	c.follow(cx, err)
	if n > 0 {
		return n, nil // an error is permanent, and comes again
	}
	return 0, err
}

// follow moves c to the executor of a call that gave err. Close writes in that
// one's name, so it must not be one that the socket turns away.
func (c *TLSConn) follow(cx *core.Context, err error) {
	if c.ex != cx.Executor() && c.writes == 0 && !errors.Is(err, core.ErrWrongExecutor) {
		c.ex = cx.Executor()
	}
}

// writing reports whether cx's executor has begun a write.
func (c *TLSConn) writing(cx *core.Context) bool { return c.writes > 0 && c.ex == cx.Executor() }

// BeginWrite implements [Conn].
func (c *TLSConn) BeginWrite(cx *core.Context, ifFull netio.IfFull) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.raw.conn.BeginWrite(cx, ifFull); err != nil {
		return err
	}
	c.writes++
	c.ex = cx.Executor()
	return nil
}

// PollWrite implements [Conn]. It seals records only inside a write that has
// begun, since one that was cut short could not be taken up again.
func (c *TLSConn) PollWrite(cx *core.Context, p []byte) (int, error) {
	c.mu.Lock()
	if !c.writing(cx) {
		c.mu.Unlock() // PutSome comes back here
		return output.PutSome(cx, c, p)
	}
	defer c.mu.Unlock()
	return c.records.write(cx, c.raw.conn, p[:min(len(p), output.Whole)])
}

// EndWrite implements [Conn].
func (c *TLSConn) EndWrite(cx *core.Context) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Deferred, since closing would wait for ever after a panic underneath.
	defer func() { err = cmp.Or(err, c.raw.EndWrite(cx)) }()
	if c.writes--; c.writes > 0 {
		return nil
	}
	if c.ending != open {
		defer c.endNow() //nolint:errcheck // its caller has returned already
	}
	return c.records.flush(cx, c.raw.conn)
}

func (c *TLSConn) flushRecords(cx *core.Context) error {
	if !c.writing(cx) {
		return nil
	}
	return c.records.flush(cx, c.raw.conn)
}

// PollFlush implements [Conn].
func (c *TLSConn) PollFlush(cx *core.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.flushRecords(cx); err != nil {
		return err
	}
	err := c.raw.conn.PollFlush(cx)
	c.follow(cx, err)
	return err
}

// CloseWrite implements [Conn]. It sends close_notify, and then ends the stream
// under it.
func (c *TLSConn) CloseWrite() error { return c.end(halfClosed) }

// Close implements [Conn]. It sends close_notify, which closing the socket alone
// does not. A write that has begun ends first; tasks that wait get net.ErrClosed.
func (c *TLSConn) Close() error { return c.end(closed) }

type ending uint8

const (
	open ending = iota
	halfClosed
	closed
)

// end leaves the work to a write that has begun, since nothing may follow close_notify.
func (c *TLSConn) end(how ending) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending == closed {
		return net.ErrClosed
	}
	if c.ending = how; c.writes > 0 {
		return nil
	}
	return c.endNow()
}

// endNow may run on any goroutine. A write with [netio.Exceed] neither waits nor is
// held back, so it touches nothing that is the executor's.
func (c *TLSConn) endNow() (err error) {
	how := c.ending
	c.ending = open
	defer func() { // also after a panic underneath
		if how == closed {
			err = c.raw.Close() // it reports a failure that has cost output
		} else {
			err = cmp.Or(err, c.raw.conn.CloseWrite())
		}
	}()
	return c.records.end(c.ex.NoWaitContext(), c.raw.conn, how)
}

// The rest are written out, since embedding the Conn would store it a second time.

// SetHighWater implements [Conn].
func (c *TLSConn) SetHighWater(n int) { c.raw.conn.SetHighWater(n) }

// Abort implements [Conn].
func (c *TLSConn) Abort() error { return c.raw.Abort() }

// Unsent implements [Conn]. It counts the records' bytes.
func (c *TLSConn) Unsent() netio.Unsent { return c.raw.Unsent() }

// KeepOpen implements [Conn].
func (c *TLSConn) KeepOpen() { c.raw.KeepOpen() }

// SetDeadline implements [Conn].
func (c *TLSConn) SetDeadline(t time.Time) error { return c.raw.SetDeadline(t) }

// SetReadDeadline implements [Conn].
func (c *TLSConn) SetReadDeadline(t time.Time) error { return c.raw.SetReadDeadline(t) }

// SetWriteDeadline implements [Conn].
func (c *TLSConn) SetWriteDeadline(t time.Time) error { return c.raw.SetWriteDeadline(t) }

// LocalAddr implements [Conn].
func (c *TLSConn) LocalAddr() net.Addr { return c.raw.LocalAddr() }

// RemoteAddr implements [Conn].
func (c *TLSConn) RemoteAddr() net.Addr { return c.raw.RemoteAddr() }
