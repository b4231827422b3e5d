// Gorilla is a WebSocket echo server and a gateway on gorilla/websocket.
package main

import (
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/benchmarks/internal/wspeer"
)

func main() { setup.Main(wspeer.Modes(serveEcho, serveGateway)) }

// read handles messages until the connection ends, and closes it. It runs on
// a new goroutine, so that the HTTP handler returns and its buffers are freed.
func read(c *websocket.Conn, limit int64, handle func(kind int, message []byte) error) {
	defer c.Close()
	c.SetReadLimit(limit)
	for c.SetReadDeadline(time.Now().Add(wspeer.Idle)) == nil {
		kind, r, err := c.NextReader()
		if err != nil || wspeer.Borrow(r, func(message []byte) error { return handle(kind, message) }) != nil {
			return
		}
	}
}

func serveEcho(cfg setup.Config) error {
	size := wspeer.EchoBuffer(cfg)
	upgrader := websocket.Upgrader{ReadBufferSize: size, WriteBufferSize: size, WriteBufferPool: new(sync.Pool)}
	return wspeer.Serve(cfg, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c, err := upgrader.Upgrade(w, r, nil); err == nil { // or it has answered
			go read(c, wspeer.EchoLimit, c.WriteMessage)
		}
	}))
}

type client struct {
	ws     *websocket.Conn
	outbox wspeer.Outbox[*websocket.PreparedMessage]
}

func (c *client) Write(m *websocket.PreparedMessage) error { return c.ws.WritePreparedMessage(m) }
func (c *client) Abort()                                   { _ = c.ws.Close() }

func serveGateway(cfg setup.Config) error {
	var hub wspeer.Hub[client]
	// With a pool, a connection keeps no write buffer.
	upgrader := websocket.Upgrader{ReadBufferSize: wspeer.GatewayBuffer, WriteBufferPool: new(sync.Pool)}
	upgrade := func(w http.ResponseWriter, r *http.Request) {
		c, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return // it has answered
		}
		s := &wspeer.Subscriber[client]{Conn: client{ws: c}}
		hub.Subscribe(s, wspeer.Topics(r)...)
		go func() {
			defer hub.Leave(s)
			read(c, wspeer.GatewayLimit, func(_ int, command []byte) error {
				answer, err := websocket.NewPreparedMessage(websocket.TextMessage, hub.Command(s, command))
				if err == nil {
					s.Conn.outbox.Send(&s.Conn, answer)
				}
				return err
			})
		}()
	}
	return wspeer.Serve(cfg, wspeer.Routes(upgrade, func(topic string, text []byte) (int, error) {
		m, err := websocket.NewPreparedMessage(websocket.TextMessage, text)
		if err != nil {
			return 0, err
		}
		return hub.Publish(topic, func(c *client) { c.outbox.Send(c, m) }), nil
	}))
}
