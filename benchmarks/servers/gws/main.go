// Gws is a WebSocket echo server and a gateway on lxzan/gws.
package main

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/lxzan/gws"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/benchmarks/internal/wspeer"
)

func main() { setup.Main(wspeer.Modes(serveEcho, serveGateway)) }

// events is what both modes do. The library closes a connection on any error,
// so errors are dropped here.
type events struct{ gws.BuiltinEventHandler }

func (events) OnOpen(c *gws.Conn)                 { extendDeadline(c) }
func (events) OnPing(c *gws.Conn, payload []byte) { _ = c.WritePong(payload) }

func extendDeadline(c *gws.Conn) { _ = c.SetReadDeadline(time.Now().Add(wspeer.Idle)) }

type echo struct{ events }

func (echo) OnMessage(c *gws.Conn, m *gws.Message) {
	_ = c.WriteMessage(m.Opcode, m.Bytes())
	_ = m.Close() // back to the pool
	extendDeadline(c)
}

// serveEcho uses the library's own server, which upgrades faster than net/http.
func serveEcho(cfg setup.Config) error {
	gws.SetBufferThreshold(2 * wspeer.EchoLimit) // or large messages are not pooled
	ln, err := cfg.Listen()
	if err != nil {
		return err
	}
	setup.Ready(ln.Addr())
	return gws.NewServer(echo{}, &gws.ServerOption{
		ReadBufferSize:      wspeer.EchoBuffer(cfg),
		ReadMaxPayloadSize:  wspeer.EchoLimit,
		WriteMaxPayloadSize: wspeer.EchoLimit,
		CheckUtf8Enabled:    true,
		NewSession:          func() gws.SessionStorage { return nil },
	}).RunListener(ln)
}

type client struct {
	ws      *gws.Conn
	backlog atomic.Int32
	written func() // made once, so that a delivery does not allocate it
}

// send bounds the library's write queue, which has no limit of its own.
func (c *client) send(b *gws.Broadcaster) {
	if c.backlog.Add(1) > wspeer.Backlog || b.Broadcast(c.ws) != nil {
		_ = c.ws.NetConn().Close()
		return
	}
	c.ws.Async(c.written)
}

// A session takes the place of the map that each connection would get.
type session struct {
	gws.SessionStorage // nil: the library never calls it
	wspeer.Subscriber[client]
}

func subscriber(c *gws.Conn) *wspeer.Subscriber[client] { return &c.Session().(*session).Subscriber }

type gateway struct {
	events
	hub wspeer.Hub[client]
}

func (g *gateway) OnClose(c *gws.Conn, _ error) { g.hub.Leave(subscriber(c)) }

func (g *gateway) OnMessage(c *gws.Conn, m *gws.Message) {
	_ = c.WriteMessage(gws.OpcodeText, g.hub.Command(subscriber(c), m.Bytes()))
	_ = m.Close()
	extendDeadline(c)
}

func serveGateway(cfg setup.Config) error {
	g := new(gateway)
	upgrader := gws.NewUpgrader(g, &gws.ServerOption{
		ReadBufferSize:     wspeer.GatewayBuffer,
		ReadMaxPayloadSize: wspeer.GatewayLimit,
		CheckUtf8Enabled:   true,
		NewSession:         func() gws.SessionStorage { return new(session) },
	})
	upgrade := func(w http.ResponseWriter, r *http.Request) {
		c, err := upgrader.Upgrade(w, r)
		if err != nil {
			return // it has answered
		}
		s := subscriber(c)
		s.Conn.ws, s.Conn.written = c, func() { s.Conn.backlog.Add(-1) }
		g.hub.Subscribe(s, wspeer.Topics(r)...)
		go c.ReadLoop() // the handler returns, and its buffers are freed
	}
	return wspeer.Serve(cfg, wspeer.Routes(upgrade, func(topic string, text []byte) (int, error) {
		b := gws.NewBroadcaster(gws.OpcodeText, text)
		n := g.hub.Publish(topic, func(c *client) { c.send(b) })
		return n, b.Close()
	}))
}
