// Package tlsrecord is a server's TLS 1.3 record layer for AES-GCM, from the end
// of the handshake on. It does no I/O.
//
// Section numbers are those of RFC 8446. Its successor, RFC 9846, is cited where
// it asks for more.
package tlsrecord

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
)

// Sizes, from sections 5.1 and 5.2.
const (
	HeaderSize    = 5
	MaxContent    = 1 << 14
	maxCiphertext = MaxContent + 256
)

// Content types (section 5.1) and handshake types (section 4).
const (
	typeAlert           = 21
	typeHandshake       = 22
	typeApplicationData = 23

	typeNewSessionTicket = 4
)

// A KeyUpdate is this header and one of two values (section 4.6.3).
const (
	keyUpdateHeader    = "\x18\x00\x00\x01"
	updateNotRequested = 0
	updateRequested    = 1
)

// Alert levels and descriptions (section 6).
const (
	levelWarning = 1
	levelFatal   = 2

	closeNotify       tls.AlertError = 0
	unexpectedMessage tls.AlertError = 10
	badRecordMAC      tls.AlertError = 20
	recordOverflow    tls.AlertError = 22
	illegalParameter  tls.AlertError = 47
	decodeError       tls.AlertError = 50
	internalError     tls.AlertError = 80
	userCanceled      tls.AlertError = 90
)

// A Conn is the state of both directions. Only Shrink may be called while another
// method runs. A direction is open only while it has keys, so the zero Conn is closed.
type Conn struct {
	in, out keys

	failure    tls.AlertError // the error alert; closeNotify, which is none, until then
	peerFailed bool           // the peer sent it

	updateOwed bool  // the peer has asked for a KeyUpdate
	updateRead uint8 // so many bytes of a KeyUpdate have come
	useless    uint8 // records in a row that brought no data
}

var errCannotStart = errors.New("tls: the handshake left a state that the record layer cannot take over")

// Start takes over from a handshake that has read nothing after the client's
// Finished. It is given the first application traffic secrets, and all the records
// that the handshake sent, which it overwrites. After an error c is closed.
func (c *Conn) Start(suite uint16, clientSecret, serverSecret, sent []byte) error {
	for _, secret := range [][]byte{clientSecret, serverSecret} {
		if len(secret) != suites[suite].secretSize || blank(secret) {
			return errCannotStart
		}
	}
	c.in.suite, c.out.suite = suite, suite
	c.in.setSecret(clientSecret)
	c.out.setSecret(serverSecret)
	if !c.countTickets(sent) {
		c.close()
		return errCannotStart
	}
	c.Shrink()
	return nil
}

// countTickets opens the session tickets, which have used up sequence numbers
// (section 4.6.1). The records before the first are under other keys.
func (c *Conn) countTickets(sent []byte) bool {
	for len(sent) > 0 {
		if len(sent) < HeaderSize || len(sent) < recordSize(sent) {
			return false
		}
		record := sent[:recordSize(sent)]
		sent = sent[len(record):]
		first := c.out.seq == 0
		inner, ok := c.out.open(record)
		if !ok && !first || ok && first && (len(inner) == 0 || inner[0] != typeNewSessionTicket) {
			return false
		}
	}
	return true
}

func recordSize(header []byte) int { return HeaderSize + int(binary.BigEndian.Uint16(header[3:])) }

// Shrink drops the expanded keys, which the next record makes again. It is safe
// from any goroutine.
func (c *Conn) Shrink() {
	c.in.expanded.Store(nil)
	c.out.expanded.Store(nil)
}

// CloseRead ends reading, and erases its keys.
func (c *Conn) CloseRead() { c.in.forget() }

// CloseWrite ends writing without an alert, and erases its keys. It has to follow
// the loss of a sealed record, since the peer could open no later one.
func (c *Conn) CloseWrite() { c.out.forget() }

func (c *Conn) close() {
	c.CloseRead()
	c.CloseWrite()
}

// failed returns the error alert, if any, in the words of crypto/tls.
func (c *Conn) failed() error {
	switch {
	case c.failure == closeNotify:
		return nil
	case c.peerFailed:
		return &net.OpError{Op: "remote error", Err: c.failure}
	}
	return &net.OpError{Op: "local error", Err: c.failure}
}
