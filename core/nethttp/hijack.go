package nethttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
)

// A Handler makes the future that serves a hijacked connection. It is called on
// the connection's worker. The server closes the socket when that future ends.
type Handler func(w *server.Worker, c stream.Conn) core.Future[core.Void]

// Hijack takes the connection of r from net/http, and has handle serve it as a
// task, starting with any bytes that net/http had read ahead. As with
// http.Hijacker, the task writes the response itself, status line and all. Copy
// what it needs of r, which is gone once the http.Handler returns.
//
// The error matches http.ErrNotSupported if w can still be used: for HTTP/2, for a
// w that cannot be hijacked, and for a request that came neither through a [Front]
// nor, without TLS, through [Adopt]. After any other error the client has been sent
// an error status, or is gone.
func Hijack(w http.ResponseWriter, r *http.Request, handle Handler) error {
	l, _ := r.Context().Value(loanKey{}).(*loan)
	s, _ := r.Context().Value(serverKey{}).(*server.Server)
	switch {
	case r.ProtoMajor != 1:
		return fmt.Errorf("nethttp: hijacking %s: %w", r.Proto, http.ErrNotSupported)
	case l == nil && s == nil:
		return fmt.Errorf("nethttp: hijacking a request that passed neither a Front nor Adopt: %w", http.ErrNotSupported)
	case l == nil && r.TLS != nil:
		return fmt.Errorf("nethttp: hijacking a TLS connection of package net: %w", http.ErrNotSupported)
	}
	c, buffered, err := http.NewResponseController(w).Hijack()
	if errors.Is(err, http.ErrHijacked) || errors.Is(err, http.ErrNotSupported) {
		return err
	} else if err != nil { // a wrapper's own words for the latter
		return fmt.Errorf("nethttp: hijacking: %w: %w", err, http.ErrNotSupported)
	}
	if ahead, _ := buffered.Peek(buffered.Reader.Buffered()); len(ahead) > 0 {
		handle = withInput(handle, bytes.Clone(ahead))
	}
	if l != nil {
		l.hijacked.Store(&handle)
		return l.bridge.Return()
	}
	return adopt(r.Context(), s, c, handle)
}

// Adopt lets next call [Hijack] under an http.Server on package net. The
// connections go to the workers of s, which needs no listener of its own.
func Adopt(s *server.Server, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), serverKey{}, s)))
	})
}

type serverKey struct{}

// adopt keeps hijacked open until the server has its duplicate, to answer a failure.
func adopt(ctx context.Context, s *server.Server, hijacked net.Conn, handle Handler) error {
	defer hijacked.Close()
	socket, ok := hijacked.(socketConn)
	if !ok {
		refuse(hijacked, http.StatusInternalServerError)
		return fmt.Errorf("nethttp: cannot adopt a %T: the listener wraps its connections, and hides their SyscallConn", hijacked)
	}
	c, err := netio.AdoptConn(unclosed{socket})
	if err == nil {
		err = s.Adopt(ctx, c, func(w *server.Worker, c *netio.Conn) core.Future[core.Void] { return handle(w, c) })
	}
	if err != nil { // the server is stopping, or out of descriptors
		refuse(hijacked, http.StatusServiceUnavailable)
	}
	return err
}

type socketConn interface {
	net.Conn
	syscall.Conn
}

type unclosed struct{ socketConn }

func (unclosed) Close() error { return nil }

// refuseTimeout is for a client that has not read its earlier responses.
const refuseTimeout = 5 * time.Second

// refuse answers a request whose connection net/http has let go of.
func refuse(c net.Conn, status int) {
	response := http.Response{StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Close: true}
	_, _ = c.SetWriteDeadline(time.Now().Add(refuseTimeout)), response.Write(c) // the client may have left
}

func withInput(handle Handler, ahead []byte) Handler {
	return func(w *server.Worker, c stream.Conn) core.Future[core.Void] { return handle(w, &readAhead{c, ahead}) }
}

// A readAhead gives some bytes before those of its Conn.
type readAhead struct {
	stream.Conn
	ahead []byte
}

func (c *readAhead) PollRead(cx *core.Context, p []byte) (int, error) {
	if c.ahead == nil {
		return c.Conn.PollRead(cx, p)
	}
	n := copy(p, c.ahead)
	if c.ahead = c.ahead[n:]; len(c.ahead) == 0 {
		c.ahead = nil
	}
	return n, nil
}
