//go:build linux

package load

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// The first byte of a frame, from RFC 6455, section 5.2.
const (
	opContinuation = 0
	opText         = 1
	opBinary       = 2
	opClose        = 8
	opPing         = 9
	opPong         = 10
	finalBit       = 0x80
)

// normalClosure is the payload of a close frame with code 1000.
var normalClosure = binary.BigEndian.AppendUint16(nil, 1000)

// clientFrame encodes a whole message, with a mask of its own.
func clientFrame(opcode byte, payload []byte) []byte {
	const masked = 0x80
	frame := append(make([]byte, 0, 14+len(payload)), finalBit|opcode)
	switch n := len(payload); {
	case n < 126:
		frame = append(frame, masked|byte(n))
	case n <= math.MaxUint16:
		frame = binary.BigEndian.AppendUint16(append(frame, masked|126), uint16(n))
	default:
		frame = binary.BigEndian.AppendUint64(append(frame, masked|127), uint64(n))
	}
	frame = binary.BigEndian.AppendUint32(frame, rand.Uint32())
	mask := frame[len(frame)-4:]
	for i, b := range payload {
		frame = append(frame, b^mask[i%4])
	}
	return frame
}

// A frameChecker compares a server's frames with the messages that are due. It
// takes them in any fragments, and compares payloads where they were read.
type frameChecker struct {
	opcode  byte     // of the messages that are due
	due     [][]byte // they may come in any order, and differ in their first byte
	missing uint64   // a bit for each of due that has not begun
	anyText bool     // one text message is due, with any content
	closing bool     // a close frame is due

	partial   []byte // the start of a header or of a control frame
	inMessage bool
	final     bool   // the current frame ends its message
	left      uint64 // of the current frame's payload
	matched   bool   // the current message is known to be one of due
	rest      []byte // of that message
}

func (f *frameChecker) expect(opcode byte, messages [][]byte) {
	f.opcode, f.due, f.missing = opcode, messages, 1<<len(messages)-1
}

func (f *frameChecker) waiting() bool {
	return f.missing != 0 || f.inMessage || f.anyText || f.closing
}

// check takes the next bytes from the server, and returns the pongs that they ask for.
func (f *frameChecker) check(p []byte) (pongs []byte, err error) {
	if len(f.partial) > 0 {
		p, f.partial = append(f.partial, p...), nil
	}
	for len(p) > 0 && err == nil {
		if f.left > 0 {
			n := min(f.left, uint64(len(p)))
			err = f.payload(p[:n])
			p, f.left = p[n:], f.left-n
		} else {
			first, length, body, ok := cutHeader(p)
			control := first&opClose != 0
			switch {
			case len(p) > 1 && p[1] > 127:
				return nil, errors.New("wrong reply: a masked frame")
			case ok && control && length > 125:
				return nil, errors.New("wrong reply: a long control frame")
			case !ok || control && uint64(len(body)) < length:
				f.partial = slices.Clone(p)
				return pongs, nil
			case control:
				pongs, err = f.control(pongs, first, body[:length])
				p = body[length:]
				continue
			}
			p, err = body, f.begin(first, length)
		}
		if err == nil && f.left == 0 && f.final {
			err = f.endMessage()
		}
	}
	return pongs, err
}

// cutHeader splits an unmasked frame's header from p, if all of it is there.
func cutHeader(p []byte) (first byte, length uint64, rest []byte, ok bool) {
	switch {
	case len(p) >= 2 && p[1] < 126:
		return p[0], uint64(p[1]), p[2:], true
	case len(p) >= 4 && p[1] == 126:
		return p[0], uint64(binary.BigEndian.Uint16(p[2:])), p[4:], true
	case len(p) >= 10 && p[1] == 127:
		return p[0], binary.BigEndian.Uint64(p[2:]), p[10:], true
	}
	return 0, 0, nil, false
}

func (f *frameChecker) control(pongs []byte, first byte, payload []byte) ([]byte, error) {
	switch {
	case first == finalBit|opPing:
		return append(pongs, clientFrame(opPong, payload)...), nil
	case first == finalBit|opClose && f.closing && bytes.HasPrefix(payload, normalClosure):
		f.closing = false
	case first == finalBit|opClose:
		return nil, fmt.Errorf("the server closed a WebSocket: %q", payload)
	case first != finalBit|opPong:
		return nil, fmt.Errorf("wrong reply: a frame that begins with %#x", first)
	}
	return pongs, nil
}

// begin starts a data frame.
func (f *frameChecker) begin(first byte, length uint64) error {
	want := f.opcode
	if f.inMessage {
		want = opContinuation
	} else if f.anyText {
		want = opText
	}
	if first&^finalBit != want {
		return fmt.Errorf("wrong reply: a frame that begins with %#x, want opcode %d", first, want)
	}
	f.inMessage, f.final, f.left = true, first&finalBit != 0, length
	return nil
}

func (f *frameChecker) payload(p []byte) error {
	if f.anyText {
		return nil
	}
	for i := 0; !f.matched && i < len(f.due); i++ {
		if bit := uint64(1) << i; f.missing&bit != 0 && f.due[i][0] == p[0] {
			f.matched, f.rest, f.missing = true, f.due[i], f.missing&^bit
		}
	}
	if !bytes.HasPrefix(f.rest, p) {
		return fmt.Errorf("wrong reply: got %.40q, want %.40q", p, f.rest)
	}
	f.rest = f.rest[len(p):]
	return nil
}

func (f *frameChecker) endMessage() error {
	if !f.anyText && (!f.matched || len(f.rest) > 0) {
		return errors.New("wrong reply: a message is too short")
	}
	f.inMessage, f.matched, f.anyText = false, false, false
	return nil
}
