package websocket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"unicode/utf8"

	"github.com/gobwas/ws"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
)

// A Code says why a connection was closed. An application's own are 4000 to 4999.
type Code uint16

// The codes of RFC 6455, section 7.4.1, and of IANA's registry.
const (
	NormalClosure   Code = 1000
	GoingAway       Code = 1001
	ProtocolError   Code = 1002
	UnsupportedData Code = 1003
	NoStatus        Code = 1005 // the peer's close frame had no code; never sent
	AbnormalClosure Code = 1006 // there was no close frame; never sent
	InvalidPayload  Code = 1007
	PolicyViolation Code = 1008
	MessageTooBig   Code = 1009
	InternalError   Code = 1011
	ServiceRestart  Code = 1012
	TryAgainLater   Code = 1013
	BadGateway      Code = 1014
)

// valid reports whether a close frame may carry c.
func (c Code) valid() bool {
	if ServiceRestart <= c && c <= BadGateway { // registered after package ws was written
		return true
	}
	return c < 5000 && ws.CheckCloseFrameData(ws.StatusCode(c), "") == nil
}

// A CloseError is how reading ends: with the peer's close frame, with the one that
// answered its breach of the protocol, or with [AbnormalClosure]. A server's
// handler may also return one of its own, to close with that code and reason.
type CloseError struct {
	Code   Code
	Reason string
	Err    error // the cause of an abnormal closure
}

func (e *CloseError) Error() string {
	if e.Err != nil {
		return fmt.Sprintf("websocket: closed without a close frame: %v", e.Err)
	}
	return fmt.Sprintf("websocket: closed with code %d, reason %q", e.Code, e.Reason)
}

// Unwrap returns Err. Otherwise it returns [server.ErrDone], so that a server does
// not warn of an orderly close.
func (e *CloseError) Unwrap() error {
	if e.Err != nil {
		return e.Err
	}
	return server.ErrDone
}

var errClosing = fmt.Errorf("websocket: the close frame has been sent: %w", net.ErrClosed)

// Shutdown starts the close handshake, behind the messages that are queued. Writes
// then fail, and reads go on until the peer answers. It has five seconds to do that,
// after which a read that finds nothing fails. A reason is cut to 123 bytes.
func (c *Conn) Shutdown(code Code, reason string) error {
	if !code.valid() {
		return fmt.Errorf("websocket: %d is not a code that a close frame may carry", code)
	}
	return c.startClose(code, reason)
}

// Close sends a close frame with [NormalClosure], unless one has been sent, and ends
// reading. It does not wait: a background task keeps the connection open until the
// peer has answered, for a bounded time, so what is queued still arrives unless the
// executor stops first. A server calls it when the handler ends; a client defers it.
func (c *Conn) Close() error { return c.close(NormalClosure, "") }

func (c *Conn) close(code Code, reason string) (err error) {
	if c.readErr() == net.ErrClosed {
		return net.ErrClosed
	}
	if !c.is(closeSent) {
		err = c.startClose(code, reason)
	}
	_ = c.endReading(net.ErrClosed) // reads give it
	return err
}

// refuse answers input that cannot be taken, and returns what reads give.
func (c *Conn) refuse(e *CloseError) error {
	err := c.endReading(e)
	_ = c.startClose(e.Code, e.Reason) // e is what matters
	return err
}

// startClose sends the first of the two close frames.
func (c *Conn) startClose(code Code, reason string) error {
	if c.is(closeSent) {
		return errClosing
	}
	c.endWriting()
	defer c.startCloser()
	return c.control(c.ex.NoWaitContext(), netio.Exceed, ws.OpClose, closePayload(code, reason))
}

// closedByPeer answers the peer's close frame, unless ours was first. Nothing can
// follow either, so the connection is closed at once.
func (c *Conn) closedByPeer(cx *core.Context, payload []byte) error {
	e := parseClose(payload)
	if !c.is(closeSent) {
		// Unlike one with Exceed, an ordinary write makes Close linger until the peer has it.
		if answer := closePayload(e.Code, e.Reason); c.control(cx, netio.Refuse, ws.OpClose, answer) != nil {
			_ = c.control(cx, netio.Exceed, ws.OpClose, answer) // the peer may be gone
		}
	}
	return c.hangUp(e)
}

// hangUp closes the connection underneath, and returns what reads give.
func (c *Conn) hangUp(reason error) error {
	reason = c.endReading(reason)
	if !c.is(hungUp) {
		c.set(hungUp)
		c.endWriting()
		c.in.stream = nil
		_ = c.conn.Close() // it reports a loss itself
	}
	return reason
}

func (c *Conn) endWriting() {
	c.set(closeSent)
	c.timer.Stop()
	c.waiters.Wake(nil)
}

// endReading makes err the result of every later read, unless there is one, and
// returns that.
func (c *Conn) endReading(err error) error {
	if c.readErr() == nil {
		ended := &reader{err: err}
		if r := c.in; r != nil { // it is not pooled: a borrowed message may point into it
			r.unfinished.forget()
			ended.stream = r.stream // for the closer
		}
		c.in = ended
		c.waiters.Wake(nil)
	}
	return c.in.err
}

func (c *Conn) readErr() error {
	if c.in == nil {
		return nil
	}
	return c.in.err
}

func closePayload(code Code, reason string) []byte {
	if code == NoStatus {
		return nil
	}
	reason = strings.ToValidUTF8(reason, "\uFFFD")
	reason = strings.ToValidUTF8(reason[:min(len(reason), ws.MaxControlFramePayloadSize-2)], "")
	return append(binary.BigEndian.AppendUint16(nil, uint16(code)), reason...)
}

// parseClose returns what a close frame says, or what is wrong with it.
func parseClose(payload []byte) *CloseError {
	if len(payload) == 0 {
		return &CloseError{Code: NoStatus}
	}
	code, reason := ws.ParseCloseFrameData(payload)
	switch {
	case len(payload) == 1 || !Code(code).valid():
		return &CloseError{Code: ProtocolError, Reason: "bad close code"}
	case !utf8.ValidString(reason):
		return &CloseError{Code: InvalidPayload, Reason: "the close reason is not UTF-8"}
	}
	return &CloseError{Code: Code(code), Reason: reason}
}

// closeCode returns what a handler that has ended with err says to its peer.
func closeCode(err error) (Code, string) {
	if e, ok := errors.AsType[*CloseError](err); ok && e.Code.valid() {
		return e.Code, e.Reason
	}
	if err == nil || errors.Is(err, server.ErrDone) {
		return NormalClosure, ""
	}
	return InternalError, ""
}
