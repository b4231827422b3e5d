package websocket

import (
	"crypto/rand"
	"encoding/binary"
	"math"
	"slices"

	"github.com/gobwas/ws"
)

// This file is the frame header of RFC 6455, section 5.2. Package ws reads and
// writes it only through an io.Reader or Writer, which allocates.

const (
	finBit, maskBit = 0x80, 0x80
	// The first length says, with these two values, that a longer one follows.
	length16, length64 = 126, 127
	// rsvDeflated is the reserved bit of a compressed message, as ws.Header holds it.
	rsvDeflated = 0b100
)

// headerSize is known from a frame's first two bytes.
func headerSize(p []byte) int {
	size := ws.MinHeaderSize
	switch p[1] &^ maskBit {
	case length16:
		size += 2
	case length64:
		size += 8
	}
	if p[1]&maskBit != 0 {
		size += 4
	}
	return size
}

// parseHeader is given headerSize bytes.
func parseHeader(p []byte) ws.Header {
	h := ws.Header{Fin: p[0]&finBit != 0, Rsv: p[0] >> 4 & 0b111, OpCode: ws.OpCode(p[0] & 0xF), Masked: p[1]&maskBit != 0}
	switch h.Length = int64(p[1] &^ maskBit); h.Length {
	case length16:
		h.Length = int64(binary.BigEndian.Uint16(p[2:]))
	case length64:
		h.Length = int64(min(binary.BigEndian.Uint64(p[2:]), math.MaxInt64))
	}
	if h.Masked {
		h.Mask = [4]byte(p[len(p)-4:])
	}
	return h
}

// header starts a whole message or control frame. A client's is masked.
func header[Op Type | ws.OpCode](op Op, payload []byte, masked bool) ws.Header {
	h := ws.Header{Fin: true, OpCode: ws.OpCode(op), Length: int64(len(payload)), Masked: masked}
	if masked {
		h.Mask = newMask()
	}
	return h
}

func newMask() (mask [4]byte) {
	_, _ = rand.Read(mask[:]) // it never fails
	return mask
}

func appendHeader(p []byte, h ws.Header) []byte {
	p = append(p, finBit|h.Rsv<<4|byte(h.OpCode), 0)
	second := len(p) - 1
	switch {
	case h.Length < length16:
		p[second] = byte(h.Length)
	case h.Length <= math.MaxUint16:
		p[second] = length16
		p = binary.BigEndian.AppendUint16(p, uint16(h.Length))
	default:
		p[second] = length64
		p = binary.BigEndian.AppendUint64(p, uint64(h.Length))
	}
	if h.Masked {
		p[second] |= maskBit
		p = append(p, h.Mask[:]...)
	}
	return p
}

// appendFrame appends h and the payload, or as much of it as is given.
func appendFrame(p []byte, h ws.Header, payload []byte) []byte {
	p = appendHeader(slices.Grow(p, ws.MaxHeaderSize+len(payload)), h)
	if p = append(p, payload...); h.Masked {
		ws.Cipher(p[len(p)-len(payload):], h.Mask, 0)
	}
	return p
}

// appendMessage appends m as one frame.
func appendMessage(p []byte, m Message, compress, masked bool) []byte {
	h, payload, done := encode(m, compress, masked)
	defer done.release()
	return appendFrame(p, h, payload)
}

// encode returns the frame of m. Its payload is valid until d is released.
func encode(m Message, compress, masked bool) (h ws.Header, payload []byte, d *deflater) {
	if compress && len(m.Data) >= minDeflated {
		if d = deflate(m.Data); len(d.bytes()) < len(m.Data) {
			h = header(m.Type, d.bytes(), masked)
			h.Rsv = rsvDeflated
			return h, d.bytes(), d
		}
	}
	return header(m.Type, m.Data, masked), m.Data, d
}
