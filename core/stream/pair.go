package stream

import (
	"bytes"
	"io"
	"net"
	"sync"

	"github.com/rouse-rt/rouse/core"
)

// pairWindow is how many bytes one direction of a pair holds.
const pairWindow = 64 << 10

// Pair returns the two ends of a connection in memory, which holds 64 KB each
// way. It needs no poller, so it works inside testing/synctest. The ends are safe
// from any goroutine, and may be on different executors.
func Pair() (a, b Conn) {
	var there, back duct
	return &pairEnd{in: &back, out: &there}, &pairEnd{in: &there, out: &back}
}

type pairEnd struct{ in, out *duct }

// A duct is one direction of a pair.
type duct struct {
	mu                sync.Mutex
	data              bytes.Buffer
	readErr, writeErr error // readErr comes after the data
	readers, writers  core.WakerSet
}

func (e *pairEnd) PollRead(cx *core.Context, p []byte) (int, error) {
	if !cx.Spend() {
		return 0, core.ErrPending
	}
	d := e.in
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.data.Len() > 0:
		d.writers.Wake(cx)
		return d.data.Read(p)
	case d.readErr != nil || len(p) == 0:
		return 0, d.readErr
	}
	d.readers.Add(cx.Waker())
	return 0, core.ErrPending
}

func (e *pairEnd) PollWrite(cx *core.Context, p []byte) (int, error) {
	if !cx.Spend() {
		return 0, core.ErrPending
	}
	d := e.out
	d.mu.Lock()
	defer d.mu.Unlock()
	switch room := pairWindow - d.data.Len(); {
	case d.writeErr != nil || len(p) == 0:
		return 0, d.writeErr
	case room > 0:
		d.readers.Wake(cx)
		return d.data.Write(p[:min(len(p), room)])
	}
	d.writers.Add(cx.Waker())
	return 0, core.ErrPending
}

func (e *pairEnd) CloseWrite() error { return e.out.shut(io.EOF, io.ErrClosedPipe) }

func (e *pairEnd) Close() error {
	_ = e.in.shut(net.ErrClosed, io.ErrClosedPipe)
	return e.out.shut(io.EOF, net.ErrClosed)
}

// shut sets the errors of both ends, except of one that is closed. It gives
// net.ErrClosed if the writing end was.
func (d *duct) shut(readErr, writeErr error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.writers.Wake(nil)
	defer d.readers.Wake(nil)
	if d.readErr != net.ErrClosed {
		d.readErr = readErr
	}
	if d.readErr == net.ErrClosed {
		d.data = bytes.Buffer{}
	}
	if d.writeErr == net.ErrClosed {
		return net.ErrClosed
	}
	d.writeErr = writeErr
	return nil
}
