package wstest

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/websocket"
	"github.com/rouse-rt/rouse/examples/pollers"
)

var must = require.NoError

type handler = func(co *core.Co, c *websocket.Conn) error

func echo(co *core.Co, c *websocket.Conn) error {
	for {
		m, err := core.Await(co, c.Read().Borrow())
		if err == nil {
			err = core.Do(co, c.Write(m))
		}
		if err != nil {
			return err
		}
	}
}

// A site is a running server.
type site struct {
	*testing.T
	addr  string
	stop  func()
	ended chan error // the handlers' results
}

func eachPoller(t *testing.T, config websocket.Config, handle handler, test func(s *site)) {
	for _, p := range pollers.All {
		t.Run(p.Name, func(t *testing.T) {
			ln, err := netio.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			ctx, stop := context.WithCancel(t.Context())
			s := &site{t, ln.Addr().String(), stop, make(chan error, 1000)}
			srv := server.New(p.New, server.WithWorkers(1), server.WithGrace(time.Minute), server.WithLogger(slog.New(slog.DiscardHandler)))
			nethttp.New(srv, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Set-Cookie", "a=b")
				w.Header()["sec-websocket-protocol"] = r.URL.Query()["choose"]
				_ = config.Upgrade(w, r, func(c *websocket.Conn) core.Future[core.Void] {
					return core.AsyncVoid(func(co *core.Co) (err error) {
						defer func() { s.ended <- err }()
						return handle(co, c)
					})
				})
			})}).Handle(ln)
			done := make(chan error)
			go func() { done <- srv.Run(ctx) }()
			t.Cleanup(func() { must(t, <-done) })
			test(s)
		})
	}
}

const request = "GET / HTTP/1.1\r\nHost: example.com\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
	"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"

// A peer speaks raw bytes.
type peer struct {
	*net.TCPConn
	t *testing.T
	r *bufio.Reader
}

func (s *site) dial() *peer {
	c, err := net.Dial("tcp", s.addr)
	must(s, err)
	s.Cleanup(func() { _ = c.Close() })
	must(s, c.SetDeadline(time.Now().Add(time.Minute)))
	return &peer{c.(*net.TCPConn), s.T, bufio.NewReader(c)}
}

func (s *site) open(headers string) *peer {
	p := s.dial()
	require.Equal(s, http.StatusSwitchingProtocols, p.ask(request+headers+"\r\n").StatusCode)
	return p
}

func (p *peer) send(data string) {
	_, err := io.WriteString(p, data)
	must(p.t, err)
}

func (p *peer) ask(request string) *http.Response {
	p.send(request)
	response, err := http.ReadResponse(p.r, nil)
	must(p.t, err)
	must(p.t, response.Body.Close())
	return response
}

func (p *peer) next() ws.Frame {
	f, err := ws.ReadFrame(p.r) //nolint:staticcheck // unbounded, but the peer is the server under test
	must(p.t, err)
	return f
}

func (p *peer) expect(op ws.OpCode, payload string) {
	p.t.Helper()
	f := p.next()
	require.True(p.t, f.Header.OpCode == op && string(f.Payload) == payload, "got %d with %.40q", f.Header.OpCode, f.Payload)
}

// closeCode reads a close frame.
func (p *peer) closeCode() websocket.Code {
	f := p.next()
	require.Equal(p.t, ws.OpClose, f.Header.OpCode)
	code, _ := ws.ParseCloseFrameData(f.Payload)
	return websocket.Code(code)
}

// frame is a client's, whose first byte is given.
func frame(first byte, payload string) string {
	f := ws.MustCompileFrame(ws.MaskFrame(ws.NewBinaryFrame([]byte(payload))))
	f[0] = first
	return string(f)
}

// The parts of a frame's first byte.
const fin, rsv1, text, binary, closing, ping, pong = 0x80, 0x40, 1, 2, 8, 9, 10

func liveBytes() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}
