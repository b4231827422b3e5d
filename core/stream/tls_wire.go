package stream

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"
)

const (
	recordHeader = 5
	// maxUnsentRecords is far above what writes leave. Only a peer that asks for
	// key updates and never reads gets there.
	maxUnsentRecords = 1 << 20
)

// A wire is the net.Conn under crypto/tls. After the handshake it never waits:
// reads come from raw's buffer, and writes go to it, since crypto/tls can take a
// read up again but not a write.
type wire struct {
	raw       *Stream
	handshake *handshaker // set while a goroutine runs the handshake
	left      int         // of the record that is being handed over
}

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

// take consumes up to most bytes, and none at the end of the stream. It stops at
// the end of a record. So crypto/tls never holds input that nobody knows of, and
// its buffer, which never shrinks, stays the size of one record.
func (w *wire) take(most int) []byte {
	data := w.raw.unread()
	if w.left == 0 {
		w.left = recordHeader
		if len(data) >= recordHeader {
			w.left += int(binary.BigEndian.Uint16(data[3:]))
		}
	}
	data = data[:min(len(data), w.left, most)]
	w.left -= len(data)
	w.raw.consume(len(data))
	return data
}

func (w *wire) Read(p []byte) (int, error) {
	if w.handshake != nil {
		return w.handshake.read(p)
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
		h.out = append(h.out, p...)
		return len(p), nil
	}
	if w.raw.unsent() > maxUnsentRecords {
		return 0, w.raw.fail(errors.New("stream: the TLS peer asks for replies and does not read them"))
	}
	w.queue(p)
	return len(p), nil
}

// queue drops what can no longer be sent, so that reading goes on.
func (w *wire) queue(p []byte) {
	if s := w.raw; len(p) > 0 && !s.ending && !s.closed && s.writeErr() == nil {
		s.output().append(p)
	}
}

func (w *wire) LocalAddr() net.Addr  { return localAddr(w.raw) }
func (w *wire) RemoteAddr() net.Addr { return remoteAddr(w.raw) }

// The TLSConn closes raw itself, and deadlines belong to the Conn at the bottom.

func (w *wire) Close() error                     { return nil }
func (w *wire) SetDeadline(time.Time) error      { return nil }
func (w *wire) SetReadDeadline(time.Time) error  { return nil }
func (w *wire) SetWriteDeadline(time.Time) error { return nil }
