package websocket

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
)

// Upgrade is [Config.Upgrade] with the defaults.
func Upgrade[F core.Future[core.Void]](w http.ResponseWriter, r *http.Request, handle func(*Conn) F) error {
	return defaults.Upgrade(w, r, func(c *Conn) core.Future[core.Void] { return handle(c) })
}

// Upgrade answers a WebSocket request, with the headers that w has been given, and
// has handle's future serve the connection as a task. It returns at once, as the
// http.Handler then should. The request has to come through package nethttp. If
// Upgrade fails, it has answered with an error status.
//
// The connection is closed when the future ends: with [NormalClosure] after nil,
// with the code of a [*CloseError], and with [InternalError] after any other error.
// When the server stops, every connection is sent [GoingAway].
func (c *Config) Upgrade(w http.ResponseWriter, r *http.Request, handle func(*Conn) core.Future[core.Void]) error {
	if status, err := c.checkRequest(w.Header(), r); err != nil {
		http.Error(w, err.Error(), status)
		return err
	}
	s := &session{Conn: Conn{config: c, subprotocol: c.choose(r.Header)}}
	s.handler = &greeting{s, c.response(w.Header(), r, &s.Conn), handle}
	err := nethttp.Hijack(w, r, func(worker *server.Worker, conn stream.Conn) core.Future[core.Void] {
		s.worker, s.ex, s.conn = worker, worker.Executor(), conn
		return s
	})
	if errors.Is(err, http.ErrNotSupported) {
		http.Error(w, "websocket: this connection cannot be upgraded", http.StatusInternalServerError)
	}
	return err
}

func (c *Config) checkRequest(reply http.Header, r *http.Request) (status int, err error) {
	checkOrigin := c.CheckOrigin
	if checkOrigin == nil {
		checkOrigin = sameOrigin
	}
	switch key, keyErr := base64.StdEncoding.DecodeString(r.Header.Get("Sec-Websocket-Key")); {
	case !upgrades(r.Header) || !r.ProtoAtLeast(1, 1):
		reply.Set("Upgrade", "websocket")
		return http.StatusUpgradeRequired, errors.New("websocket: this is not a request to upgrade HTTP/1.1 to WebSocket")
	case r.Method != http.MethodGet:
		reply.Set("Allow", http.MethodGet)
		return http.StatusMethodNotAllowed, errors.New("websocket: the method has to be GET")
	case r.Header.Get("Sec-Websocket-Version") != version:
		reply.Set("Sec-WebSocket-Version", version)
		return http.StatusUpgradeRequired, errors.New("websocket: Sec-WebSocket-Version has to be " + version)
	case keyErr != nil || len(key) != keySize:
		return http.StatusBadRequest, errors.New("websocket: Sec-WebSocket-Key has to be 16 bytes in base64")
	case r.ContentLength != 0:
		return http.StatusBadRequest, errors.New("websocket: the request must have no body")
	case !checkOrigin(r):
		return http.StatusForbidden, fmt.Errorf("websocket: the origin %.100q is not allowed", r.Header.Get("Origin"))
	}
	return 0, nil
}

func sameOrigin(r *http.Request) bool {
	origins := r.Header.Values("Origin")
	if len(origins) == 0 {
		return true // it is no browser
	}
	origin, err := url.Parse(origins[0])
	if err != nil || origin.Host == "" {
		return false
	}
	port := ":80"
	if origin.Scheme == "https" {
		port = ":443"
	}
	return strings.EqualFold(strings.TrimSuffix(origin.Host, port), strings.TrimSuffix(r.Host, port))
}

// handshakeHeaders are the response's own, whatever the handler has set.
var handshakeHeaders = map[string]bool{
	"Upgrade": true, "Connection": true, "Content-Length": true, "Transfer-Encoding": true,
	"Sec-Websocket-Accept": true, "Sec-Websocket-Protocol": true, "Sec-Websocket-Extensions": true,
}

// response also notes in conn whether compression was agreed on.
func (c *Config) response(extra http.Header, r *http.Request, conn *Conn) []byte {
	b := bytes.NewBuffer(make([]byte, 0, 256))
	b.WriteString("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n")
	b.WriteString("Sec-WebSocket-Accept: " + acceptKey(r.Header.Get("Sec-Websocket-Key")) + "\r\n")
	if protocol := conn.Subprotocol(); protocol != "" {
		b.WriteString("Sec-WebSocket-Protocol: " + protocol + "\r\n")
	}
	const ourWindow = "server_max_window_bits"
	offers, _ := extensions(r.Header) // a malformed one is declined
	for _, offer := range offers {
		if conn.compress = c.Compress && acceptable(offer, true); conn.compress {
			b.WriteString("Sec-WebSocket-Extensions: " + deflateTerms)
			if _, asked := offer.Parameters.Get(ourWindow); asked {
				b.WriteString("; " + ourWindow + "=15")
			}
			b.WriteString("\r\n")
			break
		}
	}
	_ = extra.WriteSubset(b, handshakeHeaders) // a bytes.Buffer takes everything
	b.WriteString("\r\n")
	return b.Bytes()
}

// A session is a server's connection, and the future around its handler's.
type session struct {
	Conn
	worker  *server.Worker
	handler core.Future[core.Void]
}

func (s *session) Poll(cx *core.Context) (core.Void, error) {
	_, err := s.handler.Poll(cx)
	if err != core.ErrPending {
		s.close(closeCode(err))
		return core.Void{}, err
	}
	if _, stopping := s.worker.Stopping().Poll(cx); stopping == nil && !s.closeSent {
		_ = s.Shutdown(GoingAway, "the server is stopping") // a read gives the error
	}
	return core.Void{}, err
}

// Cancel comes after a panic, or at the end of a server's grace.
func (s *session) Cancel() {
	defer s.close(InternalError, "")
	core.Cancel(s.handler)
}

func (s *session) close(code Code, reason string) {
	_, _ = s.sendClose(s.ex.NoWaitContext(), code, reason), s.Close() // both may have happened already
}

// A greeting stands in for the handler until the first poll. The response and what
// the handler does at once, such as subscribing, happen in that one poll.
type greeting struct {
	s        *session
	response []byte
	handle   func(*Conn) core.Future[core.Void]
}

func (g *greeting) Poll(cx *core.Context) (core.Void, error) {
	s := g.s
	if err := s.conn.BeginWrite(cx, netio.Wait); err != nil {
		return core.Void{}, err
	}
	if err := cmp.Or(s.put(cx, g.response), s.conn.EndWrite(cx)); err != nil {
		return core.Void{}, err
	}
	s.heartbeat.timer.Reset(s.config.pingInterval())
	s.handler = g.handle(&s.Conn)
	return s.handler.Poll(cx)
}
