package stream

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/expired"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

// DefaultHandshakeTimeout limits a handshake, until [Handshake.WithTimeout]
// changes it.
const DefaultHandshakeTimeout = 10 * time.Second

// A Handshake is a future for a [TLSConn]. Its cryptography, and the callbacks of
// the tls.Config that it calls, run on a goroutine that ends with the handshake;
// [TLSClient] names a callback that comes later. If it fails, times out
// (os.ErrDeadlineExceeded) or is cancelled, it closes the connection.
type Handshake struct {
	conn    *TLSConn
	stock   *stockTLS // its tls.Conn is made with the goroutine
	config  *tls.Config
	refusal error // why it cannot start
	server  bool
	polled  bool
	timeout time.Duration
	timer   core.Timer
	worker  *handshaker // nil until the goroutine starts

	limiter *HandshakeLimiter // nil for a client, and after the end
	slot    handshakeSlot
	hello   clientHello
	hadTurn bool
	queued  bool // it has had to wait for a turn
}

// TLSServer returns the server's side of a handshake on c, which it owns. It is
// subject to [DefaultHandshakeLimiter]. For small idle connections, see [Compact].
func TLSServer(c Conn, config *tls.Config) *Handshake {
	h := newHandshake(c, config)
	h.server, h.limiter = true, DefaultHandshakeLimiter
	return h
}

// TLSClient returns the client's side of a handshake on c, which it owns. As for
// tls.Client, config has ServerName or InsecureSkipVerify. Renegotiation is not
// supported.
//
// In TLS 1.3 session tickets arrive after the handshake, so a read calls the Put of
// config.ClientSessionCache, on the executor. It must not block.
func TLSClient(c Conn, config *tls.Config) *Handshake {
	h := newHandshake(c, config)
	if config != nil && config.Renegotiation != tls.RenegotiateNever {
		h.refusal = fmt.Errorf("stream: TLS renegotiation: %w", errors.ErrUnsupported)
	}
	return h
}

func newHandshake(c Conn, config *tls.Config) *Handshake {
	h := &Handshake{conn: &TLSConn{raw: *New(c)}, config: config, timeout: DefaultHandshakeTimeout}
	h.stock = &stockTLS{wire: wire{raw: &h.conn.raw}}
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

// WithLimiter sets the limiter of a server's handshake, before its first poll, and
// returns h. Nil changes nothing.
func (h *Handshake) WithLimiter(l *HandshakeLimiter) *Handshake {
	if h.server && l != nil {
		h.limiter = l
	}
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
	if err == core.ErrPending && h.limiter != nil && h.worker != nil {
		err = h.checkStall(cx)
	}
	if err == core.ErrPending {
		if h.timeout == 0 || !fired(cx, &h.timer) {
			return nil, err
		}
		err = expired.Error("stream: no TLS handshake within " + h.timeout.String())
	}
	if err == nil {
		h.conn.records, err = h.recordLayer()
	}
	if err != nil {
		h.Cancel()
		return nil, err
	}
	h.conn.ex = cx.Executor()
	h.stop(h.conn)
	return h.conn, nil
}

// recordLayer follows the success of the goroutine.
func (h *Handshake) recordLayer() (recordLayer, error) {
	h.stock.wire.handshake = nil
	if t := h.worker.takeover; t != nil {
		return t.finish(h.stock)
	}
	return h.stock, nil
}

// start starts the goroutine, on a server once it is admitted.
func (h *Handshake) start(cx *core.Context) error {
	side := tls.Client
	if h.server {
		side = tls.Server
		if err := h.admit(cx); err != nil {
			return err
		}
	}
	h.stock.tls = side(&h.stock.wire, h.config)
	h.worker = startHandshaker(h.stock, h.config, h.hello.records)
	h.hello.records = nil
	return nil
}

// admit finishes with a turn and a whole hello. Before its first turn it reads only
// a header, since the hellos of a storm would take twice their size on the heap. If
// the hello is not whole then, it passes the turn on, and lines up again when it is.
func (h *Handshake) admit(cx *core.Context) error {
	if !h.hadTurn {
		if err := h.hello.pollHeader(cx, &h.stock.wire); err != nil {
			return err
		}
		if err := h.awaitTurn(cx); err != nil {
			return err
		}
		h.hadTurn = true
	}
	if err := h.hello.poll(cx, &h.stock.wire); err != nil {
		h.limiter.release(&h.slot, nil)
		return err
	}
	if err := h.awaitTurn(cx); err != nil || !h.queued {
		return err
	}
	// A client that has left meanwhile is not worth a signature.
	raw := &h.conn.raw
	if err := raw.fill(cx); err != nil && err != core.ErrPending {
		return err
	}
	if raw.eof {
		return raw.endOfInput()
	}
	return nil
}

func (h *Handshake) awaitTurn(cx *core.Context) error {
	err := h.limiter.acquire(cx, &h.slot)
	h.queued = h.queued || err == core.ErrPending
	return err
}

// advance carries bytes to and from the goroutine until that is done.
func (h *Handshake) advance(cx *core.Context) error {
	if h.conn.raw.closed {
		return net.ErrClosed
	}
	if h.worker == nil {
		if err := h.start(cx); err != nil {
			return err
		}
	}
	for w, worker := &h.stock.wire, h.worker; ; worker.needsInput = true {
		if worker.needsInput {
			if err := w.await(cx); err != nil {
				return err
			}
			worker.feed(bytes.Clone(w.take(math.MaxInt)))
		}
		done, err := worker.paused.Poll(cx)
		if err == core.ErrPending {
			return err
		}
		if worker.pausedAt.IsZero() {
			worker.pausedAt = time.Now()
		}
		if len(worker.out) > 0 { // after a failure, the alert
			sent := output.Put(cx, w.raw.conn, netio.Wait, worker.out)
			if sent == core.ErrPending {
				return sent
			}
			err = cmp.Or(err, sent)
		}
		worker.out = nil
		if done || err != nil {
			w.raw.trim()
			return err
		}
	}
}

// checkStall follows a pending advance. It fails a handshake that waits for its
// peer, if the limiter needs the room.
func (h *Handshake) checkStall(cx *core.Context) error {
	worker := h.worker
	if worker.pausedAt.IsZero() || !fired(cx, &worker.stallCheck) {
		return core.ErrPending
	}
	// An executor that is behind must not blame the peer.
	_, err := core.LastTry(cx, core.PollFunc[core.Void](func(cx *core.Context) (core.Void, error) {
		return core.Void{}, h.advance(cx)
	}))
	if err != core.ErrPending || worker.pausedAt.IsZero() {
		return err
	}
	again, err := h.limiter.checkStall(&h.slot, worker.waited+time.Since(worker.pausedAt))
	if err != nil {
		return err
	}
	if worker.stallCheck.Reset(again); fired(cx, &worker.stallCheck) {
		cx.Wake(cx.Waker())
	}
	return core.ErrPending
}

// Cancel closes the connection.
func (h *Handshake) Cancel() {
	h.stop(nil)
	_ = h.conn.raw.Close() // the handshake's failure is the one to report
}

// Discard closes a connection that nobody will get.
func (*Handshake) Discard(c *TLSConn) { _ = c.Close() }

// stop lets go of everything, since a task may keep h for as long as the connection.
func (h *Handshake) stop(result *TLSConn) {
	h.timer.Stop()
	if h.worker != nil {
		h.worker.stallCheck.Stop()
		h.worker.cancel()
	}
	if h.limiter != nil {
		h.limiter.release(&h.slot, result)
	}
	h.worker, h.limiter, h.stock, h.hello = nil, nil, nil, clientHello{}
}
