package websocket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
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

// closeTimeout is how long the peer has to answer a close frame, once it has it.
const closeTimeout = 5 * time.Second

var errClosing = fmt.Errorf("websocket: the close frame has been sent: %w", net.ErrClosed)

// Shutdown starts the close handshake, behind the messages that are queued. Writes
// then fail, and reads go on until the peer answers, which it has five seconds to
// do. A reason is cut to 123 bytes.
func (c *Conn) Shutdown(code Code, reason string) error {
	if !code.valid() {
		return fmt.Errorf("websocket: %d is not a code that a close frame may carry", code)
	}
	err := c.sendClose(c.ex.NoWaitContext(), code, reason)
	if err == nil {
		c.heartbeat.look(c)
		c.heartbeat.asked = true
		c.heartbeat.timer.Reset(closeTimeout)
	}
	return err
}

func (c *Conn) sendClose(cx *core.Context, code Code, reason string) error {
	if c.closeSent {
		return errClosing
	}
	c.closeSent = true
	var payload []byte
	if code != NoStatus {
		reason = strings.ToValidUTF8(reason, "\uFFFD")
		reason = strings.ToValidUTF8(reason[:min(len(reason), ws.MaxControlFramePayloadSize-2)], "")
		payload = append(binary.BigEndian.AppendUint16(nil, uint16(code)), reason...)
	}
	// Unlike one with Exceed, an ordinary write makes Close linger until the peer has it.
	if c.control(cx, netio.Refuse, ws.OpClose, payload) == nil {
		return nil
	}
	return c.control(cx, netio.Exceed, ws.OpClose, payload)
}

// Close sends a close frame with [NormalClosure], unless one has been sent, and
// closes the connection. It does not wait, and what is queued still arrives. A
// server calls it when the handler ends; a client defers it.
func (c *Conn) Close() error {
	_ = c.sendClose(c.ex.NoWaitContext(), NormalClosure, "") // the peer may be gone
	c.heartbeat.timer.Stop()
	if c.end(net.ErrClosed) != net.ErrClosed {
		return nil // reading has ended, and that closed it
	}
	return c.conn.Close()
}

// end makes err the result of every later read, unless there is one, and returns that.
func (c *Conn) end(err error) error {
	if c.in == nil || c.in.err == nil {
		c.in = &reader{err: err} // the old one is not pooled: a borrowed message may point into it
	}
	return c.in.err
}

// finish ends reading, answers with a close frame if there is a code to send, and
// closes the connection.
func (c *Conn) finish(cx *core.Context, e *CloseError) error {
	if e.Code != AbnormalClosure {
		_ = c.sendClose(cx, e.Code, e.Reason) // ours may have been first
	}
	c.closeSent = true
	c.heartbeat.timer.Stop()
	_ = c.conn.Close() // e is what matters
	return c.end(e)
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
