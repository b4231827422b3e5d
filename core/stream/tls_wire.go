package stream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
)

const (
	recordHeader = 5
	// maxExcess bounds the records that go past the high-water mark in a row. Only
	// a peer that asks for key updates and never reads gets there.
	maxExcess = 1 << 20
)

// A wire is the net.Conn under crypto/tls. After the handshake it never waits:
// reads come from raw's buffer, and writes go to the send queue.
type wire struct {
	raw       *Stream
	handshake *handshaker   // set while a goroutine runs the handshake
	probes    *bytes.Buffer // replaces the connection for good, once a takeover tests its keys
	cx        *core.Context // set during a call
	left      int32         // of the record that is being handed over
	excess    int32
	call      wireCall
}

// A wireCall is what crypto/tls has been asked to do.
type wireCall uint8

const (
	reading wireCall = iota
	writing          // inside a write that has begun
	closing
)

func (w *wire) enter(cx *core.Context, call wireCall) { w.cx, w.call = cx, call }
func (w *wire) leave()                                { w.cx = nil }

// wouldBlock is temporary, which tells crypto/tls to keep its state.
type wouldBlock struct{}

func (wouldBlock) Error() string   { return "stream: no input yet" }
func (wouldBlock) Timeout() bool   { return true }
func (wouldBlock) Temporary() bool { return true }

// ready reports whether take has something to give.
func (w *wire) ready() bool {
	n := w.raw.Buffered()
	return n >= recordHeader || n > 0 && w.left > 0 || w.raw.eof
}

// await finishes when take has something to give.
func (w *wire) await(cx *core.Context) error {
	for !w.ready() {
		if err := w.raw.fill(cx); err != nil {
			return err
		}
	}
	return nil
}

func recordSize(header []byte) int { return recordHeader + int(binary.BigEndian.Uint16(header[3:])) }

// take consumes up to most bytes, and none at the end of the stream. It stops at
// the end of a record. So crypto/tls never holds input that nobody knows of, and
// its buffer, which never shrinks, stays the size of one record.
func (w *wire) take(most int) []byte {
	data := w.raw.unread()
	if w.left == 0 {
		w.left = recordHeader
		if len(data) >= recordHeader {
			w.left = int32(recordSize(data))
		}
	}
	data = data[:min(len(data), int(w.left), most)]
	w.left -= int32(len(data))
	w.raw.consume(len(data))
	return data
}

func (w *wire) Read(p []byte) (int, error) {
	if w.handshake != nil {
		return w.handshake.read(p)
	}
	if w.probes != nil {
		return w.probes.Read(p)
	}
	if !w.ready() {
		return 0, wouldBlock{}
	}
	if w.raw.Buffered() == 0 {
		return 0, io.EOF
	}
	return copy(p, w.take(len(p))), nil
}

func (w *wire) Write(p []byte) (int, error) {
	if h := w.handshake; h != nil {
		h.write(p)
		return len(p), nil
	}
	if w.probes != nil {
		return w.probes.Write(p)
	}
	switch w.call {
	case closing:
		return len(p), output.Put(w.cx, w.raw.conn, netio.Exceed, p)
	case writing:
		return len(p), output.Write(w.cx, w.raw.conn, p)
	default:
		return len(p), w.reply(p)
	}
}

var errUnreadReplies = errors.New("stream: the TLS peer asks for replies and does not read them")

// reply sends a record that a read has led to: an alert, or a key update.
func (w *wire) reply(p []byte) error {
	c := w.raw.conn
	if c.BeginWrite(w.cx, netio.Refuse) == nil {
		w.excess = 0
		return output.WriteAndEnd(w.cx, c, nil, p)
	}
	if w.excess += int32(len(p)); w.excess > maxExcess {
		_ = c.Abort() // it may be closed already
		return errUnreadReplies
	}
	return output.Put(w.cx, c, netio.Exceed, p)
}

func (w *wire) LocalAddr() net.Addr  { return w.raw.LocalAddr() }
func (w *wire) RemoteAddr() net.Addr { return w.raw.RemoteAddr() }

// The TLSConn closes raw itself, and deadlines belong to the Conn at the bottom.

func (w *wire) Close() error                     { return nil }
func (w *wire) SetDeadline(time.Time) error      { return nil }
func (w *wire) SetReadDeadline(time.Time) error  { return nil }
func (w *wire) SetWriteDeadline(time.Time) error { return nil }
