// Coder is a WebSocket echo server and a gateway on coder/websocket.
package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/benchmarks/internal/wspeer"
)

func main() { setup.Main(wspeer.Modes(serveEcho, serveGateway)) }

// A resizer hijacks with buffers of a chosen size. The library has no option
// for that, and would keep net/http's two of 4 KB and all that they refer to.
type resizer struct {
	http.ResponseWriter
	size int
	conn net.Conn
}

func (r *resizer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, old, err := http.NewResponseController(r.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	r.conn = conn
	// The response has already left, so net/http may have read the start of a
	// frame. The library takes what is buffered, and then reads from conn.
	early := old.Reader.Buffered()
	in := bufio.NewReaderSize(io.LimitReader(old, int64(early)), max(r.size, early))
	_, _ = in.Peek(early) // cannot fail: the bytes are in memory
	return conn, bufio.NewReadWriter(in, bufio.NewWriterSize(conn, r.size)), nil
}

type client struct {
	ws     *websocket.Conn
	conn   net.Conn // its deadline costs less than a context for each read
	outbox wspeer.Outbox[[]byte]
}

// accept answers the request, also if it fails.
func (c *client) accept(w http.ResponseWriter, r *http.Request, buffer int) (err error) {
	hijacker := &resizer{ResponseWriter: w, size: buffer}
	c.ws, err = websocket.Accept(hijacker, r, nil)
	c.conn = hijacker.conn
	return err
}

// read handles messages until the connection ends, and closes it. It runs on
// a new goroutine, so that the HTTP handler returns and its buffers are freed.
func (c *client) read(limit int64, handle func(websocket.MessageType, []byte) error) {
	defer func() { _ = c.ws.CloseNow() }()
	c.ws.SetReadLimit(limit)
	for c.conn.SetReadDeadline(time.Now().Add(wspeer.Idle)) == nil {
		kind, r, err := c.ws.Reader(context.Background())
		if err != nil || wspeer.Borrow(r, func(message []byte) error { return handle(kind, message) }) != nil {
			return
		}
	}
}

func (c *client) Write(text []byte) error {
	return c.ws.Write(context.Background(), websocket.MessageText, text)
}

func (c *client) Abort() { _ = c.conn.Close() }

func serveEcho(cfg setup.Config) error {
	return wspeer.Serve(cfg, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := new(client)
		if c.accept(w, r, wspeer.EchoBuffer(cfg)) == nil {
			go c.read(wspeer.EchoLimit, func(kind websocket.MessageType, message []byte) error {
				return c.ws.Write(context.Background(), kind, message)
			})
		}
	}))
}

func serveGateway(cfg setup.Config) error {
	var hub wspeer.Hub[client]
	upgrade := func(w http.ResponseWriter, r *http.Request) {
		s := new(wspeer.Subscriber[client])
		c := &s.Conn
		if c.accept(w, r, wspeer.GatewayBuffer) != nil {
			return
		}
		hub.Subscribe(s, wspeer.Topics(r)...)
		go func() {
			defer hub.Leave(s)
			c.read(wspeer.GatewayLimit, func(_ websocket.MessageType, command []byte) error {
				c.outbox.Send(c, hub.Command(s, command))
				return nil
			})
		}()
	}
	return wspeer.Serve(cfg, wspeer.Routes(upgrade, func(topic string, text []byte) (int, error) {
		return hub.Publish(topic, func(c *client) { c.outbox.Send(c, text) }), nil
	}))
}
