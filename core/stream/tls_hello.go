package stream

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/rouse-rt/rouse/core"
)

const (
	handshakeRecord = 22
	messageHeader   = 4 // a type, and a length of three bytes
	// largestHello bounds what a handshake holds without a turn. crypto/tls reads
	// the rest of a longer hello.
	largestHello = 16 << 10
)

// A clientHello collects the records of a client's first message, so that one who
// stalls before its end costs no goroutine. It checks nothing: what does not look
// like a hello counts as whole, for crypto/tls to refuse.
type clientHello struct {
	records []byte // not pooled, since a storm holds thousands and a pool rounds up
	parsed  int    // the whole records end here
	carried int    // the bytes of the message in those
	header  [messageHeader]byte
}

// pollHeader finishes when the first record's header has come, and reads no further.
func (h *clientHello) pollHeader(cx *core.Context, w *wire) error {
	h.records = slices.Grow(h.records, recordHeader-len(h.records))
	for len(h.records) < recordHeader {
		n, err := w.raw.receive(cx, h.records[len(h.records):recordHeader])
		if err != nil {
			return err
		} else if w.raw.eof {
			return h.cutShort()
		}
		h.records = h.records[:len(h.records)+n]
	}
	w.left = int32(recordSize(h.records) - recordHeader)
	return nil
}

// cutShort is the error of crypto/tls for a stream that ends here.
func (h *clientHello) cutShort() error {
	if len(h.records) > h.parsed {
		return io.ErrUnexpectedEOF
	}
	return io.EOF
}

// poll follows pollHeader, and finishes when the hello is whole.
func (h *clientHello) poll(cx *core.Context, w *wire) error {
	for !h.whole() {
		if err := w.await(cx); err != nil {
			return err
		} else if w.raw.Buffered() == 0 {
			return h.cutShort()
		}
		h.records = append(h.records, w.take(math.MaxInt)...)
	}
	w.raw.trim()
	return nil
}

func (h *clientHello) whole() bool {
	for len(h.records) < largestHello {
		if length := binary.BigEndian.Uint32(h.header[:]) & 0xffffff; h.carried >= messageHeader+int(length) {
			break
		}
		rest := h.records[h.parsed:]
		if len(rest) < recordHeader {
			return false
		}
		size := recordSize(rest)
		if rest[0] != handshakeRecord || rest[1] != 3 || size == recordHeader {
			break
		}
		if len(rest) < size {
			return false
		}
		copy(h.header[min(h.carried, messageHeader):], rest[recordHeader:size])
		h.parsed += size
		h.carried += size - recordHeader
	}
	return true
}
