package stream

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/catch"
)

// A handshaker is the goroutine of a handshake. It and the task take turns at
// these fields: the task's turn is from the completion of paused until feed.
type handshaker struct {
	in, out  []byte
	takeover *takeover          // set if the config is [Compact]
	paused   *core.Shared[bool] // true when the handshake is over

	// These never change.
	config     *tls.Config
	inputReady chan core.Void
	ctx        context.Context
	cancel     context.CancelFunc

	// These are the task's alone.
	needsInput bool          // the goroutine waits for input
	pausedAt   time.Time     // zero during the goroutine's turn
	waited     time.Duration // for the peer, in earlier pauses
	stallCheck core.Timer
}

func startHandshaker(c *stockTLS, config *tls.Config, in []byte) *handshaker {
	h := &handshaker{in: in, config: config, paused: new(core.Shared[bool]), inputReady: make(chan core.Void, 1)}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.stallCheck.Reset(minPeerWait)
	c.wire.handshake = h
	handshake := func() (core.Void, error) { return core.Void{}, c.tls.HandshakeContext(h.ctx) }
	go catch.Call(handshake, func(_ core.Void, err error, _ bool) {
		if h.ctx.Err() == nil {
			h.paused.Complete(true, err)
		}
	})
	return h
}

// feed gives the goroutine its turn, with no bytes at the end of the stream.
func (h *handshaker) feed(in []byte) {
	h.waited += time.Since(h.pausedAt)
	h.needsInput, h.pausedAt = false, time.Time{}
	h.in, h.paused = in, new(core.Shared[bool])
	h.inputReady <- core.Void{}
}

func (h *handshaker) read(p []byte) (int, error) {
	if len(h.in) == 0 {
		h.in = nil
		h.paused.Complete(false, nil)
		select {
		case <-h.inputReady:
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

func (h *handshaker) write(p []byte) {
	h.out = append(h.out, p...)
	if t := h.takeover; t != nil {
		t.sent = append(t.sent, p...)
	}
}
