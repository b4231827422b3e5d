package websocket

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

const (
	dialTimeout = 30 * time.Second
	maxResponse = 64 << 10
)

// Dial is [Config.Dial] with the defaults.
func Dial(address string) core.Future[*Conn] { return defaults.Dial(address) }

// Dial returns a future for a connection to a ws or wss URL; http and https mean
// the same. It takes at most 30 seconds. A refusal gives a [*RefusedError].
func (c *Config) Dial(address string) core.Future[*Conn] {
	return opening(func(co *core.Co) (*Conn, error) {
		u, err := parseURL(address)
		if err != nil {
			return nil, err
		}
		conn, err := c.connect(co, u)
		if err != nil {
			return nil, err
		}
		return c.open(co, conn, u)
	})
}

// Handshake is Dial over a connection of the caller's, which it owns. It adds no TLS.
func (c *Config) Handshake(conn stream.Conn, address string) core.Future[*Conn] {
	h := &handshake{unused: conn}
	h.Future = opening(func(co *core.Co) (*Conn, error) {
		u, err := parseURL(address)
		if h.unused = nil; err != nil {
			_ = conn.Close() // nothing was written
			return nil, err
		}
		return c.open(co, conn, u)
	})
	return future.OnDiscard(h, discard)
}

// A handshake closes its connection also if it is cancelled before its first poll.
type handshake struct {
	core.Future[*Conn]
	unused stream.Conn
}

func (h *handshake) Cancel() {
	if core.Cancel(h.Future); h.unused != nil {
		_ = h.unused.Close() // nothing was written
	}
}

func discard(c *Conn) { _ = c.Close() }

func opening(body func(*core.Co) (*Conn, error)) core.Future[*Conn] {
	return future.OnDiscard(future.Timeout(dialTimeout, core.Async(body)), discard)
}

// A RefusedError is a server's answer other than an upgrade.
type RefusedError struct {
	StatusCode int
	Header     http.Header
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("websocket: the server answered %d %s", e.StatusCode, http.StatusText(e.StatusCode))
}

// parseURL gives the scheme as http or https.
func parseURL(address string) (*url.URL, error) {
	if u, err := url.Parse(strings.TrimSpace(address)); err == nil && u.Hostname() != "" {
		if u.Scheme = schemes[u.Scheme]; u.Scheme != "" {
			return u, nil
		}
	}
	// Package url's own errors quote the address, or a piece that may be of the password.
	shown := redact(strings.TrimSpace(address))
	if _, err := url.Parse(shown); err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	return nil, fmt.Errorf("websocket: %q is not a URL such as ws://host/path or wss://user:password@host/path, with any %%, /, ? or # in the password escaped", shown)
}

var schemes = map[string]string{"ws": "http", "wss": "https", "http": "http", "https": "https"}

// redact leaves out what may be a secret, in an address that did not parse.
func redact(address string) string {
	if at := strings.LastIndex(address, "@"); at >= 0 {
		start := 0
		if scheme, _, ok := strings.Cut(address[:at], "://"); ok && !strings.Contains(scheme, ":") {
			start = len(scheme + "://")
		}
		address = address[:start] + "xxxxx" + address[at:]
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}

func (c *Config) connect(co *core.Co, u *url.URL) (stream.Conn, error) {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	socket, err := core.Await(co, netio.Dial("tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))))
	if err != nil || u.Scheme == "http" {
		return socket, err
	}
	config := cmp.Or(c.TLS, new(tls.Config)).Clone()
	config.ServerName, config.NextProtos = cmp.Or(config.ServerName, u.Hostname()), []string{"http/1.1"}
	return core.Await(co, stream.TLSClient(socket, config))
}

func (c *Config) open(co *core.Co, conn stream.Conn, u *url.URL) (opened *Conn, err error) {
	defer func() {
		if opened == nil {
			_ = conn.Close() // the failure is what matters
		}
	}()
	header := canonical(c.Header)
	if offered := tokens(header, protocolHeader); len(offered) > 0 {
		offered = slices.DeleteFunc(offered, func(p string) bool { return slices.Contains(c.Subprotocols, p) })
		c = c.speaking(slices.Concat(c.Subprotocols, offered))
	}
	request, key, err := c.request(u, header)
	if err != nil {
		return nil, err
	}
	s := stream.New(conn)
	s.SetReadLimit(maxResponse)
	if err := core.Do(co, s.WriteAll(request)); err != nil {
		return nil, err
	}
	response, err := readResponse(co, s)
	if err != nil {
		return nil, err
	}
	// The stream may hold the first frames.
	s.SetReadLimit(2 * maxMessageLimit)
	ws := &Conn{conn: conn, config: c, ex: co.Context().Executor(), in: &reader{stream: s}, flags: isClient}
	if err := ws.checkResponse(response, key); err != nil {
		return nil, err
	}
	ws.startHeartbeat(co.Context())
	return ws, nil
}

// readResponse reads past interim responses (RFC 9110, section 15.2). They count
// towards maxResponse.
func readResponse(co *core.Co, s *stream.Stream) (*http.Response, error) {
	for head, start := []byte(nil), 0; ; {
		line, err := core.Await(co, s.ReadLine().Borrow())
		if err != nil {
			return nil, fmt.Errorf("websocket: reading the response: %w", err)
		}
		if head = append(append(head, line...), "\r\n"...); len(head) > maxResponse {
			return nil, fmt.Errorf("websocket: the response's headers are over %d bytes", maxResponse)
		}
		if len(line) > 0 {
			continue
		}
		r, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(head[start:])), nil)
		if err != nil {
			return nil, fmt.Errorf("websocket: %w", err)
		}
		if r.StatusCode/100 != 1 || r.StatusCode == http.StatusSwitchingProtocols {
			return r, nil
		}
		start = len(head)
	}
}

func (c *Config) request(u *url.URL, header http.Header) (request []byte, key string, err error) {
	nonce := make([]byte, keySize)
	_, _ = rand.Read(nonce) // it never fails
	key = base64.StdEncoding.EncodeToString(nonce)
	r := &http.Request{Method: http.MethodGet, URL: u, Host: header.Get("Host"), Header: header}
	if u.User != nil {
		password, _ := u.User.Password()
		r.SetBasicAuth(u.User.Username(), password)
	}
	r.Header.Set("Upgrade", "websocket")
	r.Header.Set("Connection", "Upgrade")
	r.Header.Set("Sec-WebSocket-Version", version)
	r.Header.Set("Sec-WebSocket-Key", key)
	if len(c.Subprotocols) > 0 {
		r.Header.Set(protocolHeader, strings.Join(c.Subprotocols, ", "))
	}
	if c.Compress {
		r.Header.Set("Sec-WebSocket-Extensions", deflateTerms)
	}
	var b bytes.Buffer
	err = r.Write(&b)
	return b.Bytes(), key, err
}

// checkResponse also notes what was agreed on.
func (c *Conn) checkResponse(r *http.Response, key string) error {
	if r.StatusCode != http.StatusSwitchingProtocols {
		return &RefusedError{r.StatusCode, r.Header}
	}
	if !upgrades(r.Header) || r.Header.Get("Sec-WebSocket-Accept") != acceptKey(key) {
		return errors.New("websocket: the server's response does not accept the upgrade")
	}
	protocol := r.Header.Get(protocolHeader)
	if c.subprotocol = c.config.choose(r.Header); c.Subprotocol() != protocol {
		return fmt.Errorf("websocket: the server chose the subprotocol %.100q, which was not offered", protocol)
	}
	chosen, wellFormed := extensions(r.Header)
	if !wellFormed {
		return errors.New("websocket: the server's Sec-WebSocket-Extensions is malformed")
	}
	for _, e := range chosen {
		_, forgets := e.Parameters.Get("server_no_context_takeover")
		if !c.config.Compress || c.is(compresses) || !forgets || !acceptable(e, false) {
			return fmt.Errorf("websocket: the server chose the extension %.100q, which was not offered", e.String())
		}
		c.set(compresses)
	}
	return nil
}
