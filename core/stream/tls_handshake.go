package stream

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"runtime/debug"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/expired"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// DefaultHandshakeTimeout limits a handshake, until [Handshake.WithTimeout]
// changes it.
const DefaultHandshakeTimeout = 10 * time.Second

// A Handshake is a future for a [TLSConn]. The cryptography, and the callbacks of
// the tls.Config, run on a goroutine that ends with the handshake. If it fails,
// times out (os.ErrDeadlineExceeded) or is cancelled, it closes the connection.
type Handshake struct {
	conn    *TLSConn
	refusal error // why it cannot start
	server  bool
	polled  bool
	timeout time.Duration
	timer   core.Timer
	worker  *handshaker // nil until the goroutine starts
	hungry  bool        // the goroutine waits for input
}

// TLSServer returns the server's side of a handshake on c, which it owns.
func TLSServer(c Conn, config *tls.Config) *Handshake {
	h := newHandshake(c, config, tls.Server)
	h.server = true
	return h
}

// TLSClient returns the client's side of a handshake on c, which it owns. As for
// tls.Client, config has ServerName or InsecureSkipVerify. Renegotiation is not
// supported.
func TLSClient(c Conn, config *tls.Config) *Handshake {
	h := newHandshake(c, config, tls.Client)
	if config != nil && config.Renegotiation != tls.RenegotiateNever {
		h.refusal = fmt.Errorf("stream: TLS renegotiation: %w", errors.ErrUnsupported)
	}
	return h
}

func newHandshake(c Conn, config *tls.Config, side func(net.Conn, *tls.Config) *tls.Conn) *Handshake {
	h := &Handshake{conn: &TLSConn{conn: c, wire: wire{raw: New(c)}}, timeout: DefaultHandshakeTimeout}
	h.conn.tls = side(&h.conn.wire, config)
	if config == nil {
		h.refusal = errors.New("stream: the tls.Config is nil")
	}
	return h
}

// WithTimeout sets how long h may take from its first poll, and returns h. Zero
// means no limit.
func (h *Handshake) WithTimeout(d time.Duration) *Handshake {
	h.timeout = d
	return h
}

// Poll implements [core.Future].
func (h *Handshake) Poll(cx *core.Context) (*TLSConn, error) {
	if !h.polled {
		h.polled = true
		h.timer.Reset(h.timeout)
	}
	err := h.refusal
	if err == nil {
		err = h.advance(cx)
	}
	if err == core.ErrPending {
		if h.timeout == 0 || !fired(cx, &h.timer) {
			return nil, err
		}
		err = expired.Error("stream: no TLS handshake within " + h.timeout.String())
	}
	if err != nil {
		h.Cancel()
		return nil, err
	}
	h.stop()
	h.conn.wire.handshake, h.conn.wire.ex = nil, cx.Executor()
	return h.conn, nil
}

// advance carries bytes to and from the goroutine until that is done.
func (h *Handshake) advance(cx *core.Context) error {
	w := &h.conn.wire
	if w.raw.closed {
		return net.ErrClosed
	}
	for {
		// A server starts no goroutine for a client that says nothing.
		for (h.hungry || h.worker == nil && h.server) && !w.ready() {
			if err := w.raw.fill(cx); err != nil {
				return err
			}
		}
		if h.worker == nil {
			h.worker = startHandshaker(h.conn)
		} else if h.hungry {
			h.hungry = false
			h.worker.feed(bytes.Clone(w.take(math.MaxInt)))
		}
		done, err := h.worker.paused.Poll(cx)
		if err == core.ErrPending {
			return err
		}
		if len(h.worker.out) > 0 { // after a failure, the alert
			sent := output.Put(cx, h.conn.conn, netio.Wait, h.worker.out)
			if sent == core.ErrPending {
				return sent
			}
			err = cmp.Or(err, sent)
		}
		h.worker.out = nil
		if done || err != nil {
			w.raw.trim()
			return err
		}
		h.hungry = true
	}
}

// Cancel closes the connection.
func (h *Handshake) Cancel() {
	h.stop()
	_ = h.conn.wire.raw.Close() // the handshake's failure is the one to report
}

// Discard closes a connection that nobody will get.
func (*Handshake) Discard(c *TLSConn) { _ = c.Close() }

func (h *Handshake) stop() {
	h.timer.Stop()
	if h.worker != nil {
		h.worker.cancel()
		h.worker = nil
	}
}

// A handshaker is the goroutine of a handshake. It and the task take turns at
// these fields: the task's turn is from the completion of paused until feed.
type handshaker struct {
	in, out []byte
	paused  *core.Shared[bool] // true when the handshake is over
	fed     chan core.Void
	ctx     context.Context
	cancel  context.CancelFunc
}

func startHandshaker(c *TLSConn) *handshaker {
	h := &handshaker{paused: new(core.Shared[bool]), fed: make(chan core.Void, 1)}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	c.wire.handshake = h
	go func() {
		var err error
		returned := false
		defer func() {
			if !returned {
				err = &core.PanicError{Value: recover(), Stack: debug.Stack()}
			}
			if h.ctx.Err() == nil {
				h.paused.Complete(true, err)
			}
		}()
		err = c.tls.HandshakeContext(h.ctx)
		returned = true
	}()
	return h
}

// feed gives the goroutine its turn, with no bytes at the end of the stream.
func (h *handshaker) feed(in []byte) {
	h.in, h.paused = in, new(core.Shared[bool])
	h.fed <- core.Void{}
}

func (h *handshaker) read(p []byte) (int, error) {
	if len(h.in) == 0 {
		h.paused.Complete(false, nil)
		select {
		case <-h.fed:
		case <-h.ctx.Done():
			return 0, net.ErrClosed
		}
		if len(h.in) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, h.in)
	h.in = h.in[n:]
	return n, nil
}
