// Package output is WriteAll, for a socket and for any layer on top of one.
package output

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"

	"github.com/rouse-rt/rouse/core"
)

// Whole is the size up to which a write is taken whole or not at all.
const Whole = 64 << 10

// IfFull is documented as netio.IfFull.
type IfFull uint8

// The values of IfFull.
const (
	Wait IfFull = iota
	Refuse
	Exceed
)

// A Writer is the part of a stream.Conn that takes output.
type Writer interface {
	BeginWrite(cx *core.Context, ifFull IfFull) error
	PollWrite(cx *core.Context, p []byte) (int, error)
	EndWrite(cx *core.Context) error
	Abort() error
}

var errWaited = errors.New("rouse: a Conn was pending where it may not be; it has to wait in BeginWrite, if that is given netio.Wait")

// Put gives w all of p, or nothing.
func Put(cx *core.Context, w Writer, ifFull IfFull, p []byte) error {
	switch err := w.BeginWrite(cx, ifFull); {
	case err == core.ErrPending && ifFull == Exceed:
		return errWaited
	case err != nil:
		return err
	}
	return WriteAndEnd(cx, w, nil, p)
}

// WriteAndEnd gives w all of header and p, and ends the write that has begun.
func WriteAndEnd(cx *core.Context, w Writer, header, p []byte) (err error) {
	defer end(cx, w, &err)
	if err := Write(cx, w, header); err != nil {
		return err
	}
	return Write(cx, w, p)
}

// Write gives w all of p, in a write that has begun.
func Write(cx *core.Context, w Writer, p []byte) error {
	for len(p) > 0 {
		n, err := writeSome(cx, w, p)
		if err == core.ErrPending {
			_ = w.Abort() // the peer must not take a part for the whole
			return errWaited
		} else if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}

// PutSome gives w as much of p as it takes in one call, to leave with the rest of
// this poll's output.
func PutSome(cx *core.Context, w Writer, p []byte) (n int, err error) {
	if err := w.BeginWrite(cx, Wait); err != nil {
		return 0, err
	}
	defer func() {
		if end(cx, w, &err); err != nil {
			n = 0
		}
	}()
	n, err = w.PollWrite(cx, p)
	cx.SpendBytes(n)
	return n, err
}

func end(cx *core.Context, w Writer, err *error) {
	if endErr := w.EndWrite(cx); *err == nil {
		*err = endErr
	}
}

func writeSome(cx *core.Context, w Writer, p []byte) (int, error) {
	n, err := w.PollWrite(cx, p)
	if n == 0 && err == nil {
		return 0, io.ErrShortWrite
	}
	return n, err
}

// ReportLoss counts and logs bytes that a write had accepted and that will not arrive.
func ReportLoss(ex *core.Executor, level slog.Level, peer net.Addr, bytes int, reason error) {
	if bytes > 0 && ex != nil {
		ex.CountLost(bytes)
		ex.Logger().Log(context.Background(), level, "rouse: output was lost", "peer", peer, "bytes", bytes, "reason", reason)
	}
}
