package websocket

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/nethttp"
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
// A Sec-WebSocket-Protocol header on w chooses that subprotocol, in place of
// c.Subprotocols. It has to be one that the client has offered.
//
// The connection is closed when the future ends: with [NormalClosure] after nil,
// with the code of a [*CloseError], and with [InternalError] after any other error.
// When the server stops, it is sent [GoingAway] once the handler is between messages.
func (c *Config) Upgrade(w http.ResponseWriter, r *http.Request, handle func(*Conn) core.Future[core.Void]) error {
	if status, err := c.checkRequest(w.Header(), r); err != nil {
		http.Error(w, err.Error(), status)
		return err
	}
	extra := canonical(w.Header())
	if chosen := strings.Join(tokens(extra, protocolHeader), ", "); chosen != "" {
		if c = c.speaking([]string{chosen}); c.choose(r.Header) == 0 {
			err := fmt.Errorf("websocket: the handler chose the subprotocol %.100q, which is not one that the client offers", chosen)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return err
		}
	}
	s := &session{Conn: Conn{config: c, subprotocol: c.choose(r.Header)}}
	s.handler = &greeting{s, c.response(extra, r, &s.Conn), handle}
	err := nethttp.Hijack(w, r, func(worker *server.Worker, conn stream.Conn) core.Future[core.Void] {
		s.worker, s.ex, s.conn = worker, worker.Executor(), conn
		return s
	})
	if errors.Is(err, http.ErrNotSupported) { // Hijack has answered any other
		http.Error(w, "websocket: this connection cannot be upgraded", http.StatusInternalServerError)
	}
	return err
}

func (c *Config) checkRequest(reply http.Header, r *http.Request) (status int, err error) {
	switch key, keyErr := base64.StdEncoding.DecodeString(r.Header.Get("Sec-Websocket-Key")); {
	case r.ProtoMajor > 1: // which has no Upgrade header (RFC 9113, section 8.2.2), and so no 426
		return http.StatusBadRequest, fmt.Errorf("websocket: the request has to be HTTP/1.1, not %s", r.Proto)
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
	case c.CheckOrigin == nil:
		if err := checkSameOrigin(r); err != nil {
			return http.StatusForbidden, err
		}
	case !c.CheckOrigin(r):
		return http.StatusForbidden, fmt.Errorf("websocket: the origin %.100q is not allowed", r.Header.Get("Origin"))
	}
	return 0, nil
}

func checkSameOrigin(r *http.Request) error {
	origins := r.Header.Values("Origin")
	if len(origins) == 0 {
		return nil // it is no browser
	}
	origin, err := url.Parse(origins[0])
	if err != nil || !sameHost(origin, r.Host) { // a proxy may have changed the latter
		return fmt.Errorf("websocket: the origin %.100q is not allowed: the request's Host is %.100q", origins[0], r.Host)
	}
	if r.TLS != nil && origin.Scheme == "http" { // anybody on the way could have written that page
		return fmt.Errorf("websocket: the origin %.100q is not allowed over TLS: it has to be https", origins[0])
	}
	return nil
}

func sameHost(origin *url.URL, host string) bool {
	port := ":80"
	if origin.Scheme == "https" {
		port = ":443"
	}
	return origin.Host != "" && strings.EqualFold(strings.TrimSuffix(origin.Host, port), strings.TrimSuffix(host, port))
}

// handshakeHeaders are the response's own, whatever the handler has set.
var handshakeHeaders = map[string]bool{
	"Upgrade": true, "Connection": true, "Content-Length": true, "Transfer-Encoding": true,
	"Sec-Websocket-Accept": true, protocolHeader: true, "Sec-Websocket-Extensions": true,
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
		if c.Compress && acceptable(offer, true) {
			conn.set(compresses)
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
