//go:build linux

// Nbhttp is a WebSocket echo server and a gateway on one poller of
// lesismal/nbio, in its non-blocking mode.
package main

import (
	"net"
	"net/http"

	"github.com/lesismal/llib/std/crypto/tls"
	"github.com/lesismal/nbio"
	"github.com/lesismal/nbio/logging"
	"github.com/lesismal/nbio/mempool"
	"github.com/lesismal/nbio/nbhttp"
	"github.com/lesismal/nbio/nbhttp/websocket"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/benchmarks/internal/wspeer"
)

func main() { setup.Main(wspeer.Modes(serveEcho, serveGateway)) }

func newUpgrader(limit int) *websocket.Upgrader {
	u := websocket.NewUpgrader()
	u.KeepaliveTime, u.MessageLengthLimit, u.ReleasePayload = wspeer.Idle, limit, true
	return u
}

// serve runs the handlers with executor, or if that is nil in the library's pool.
func serve(cfg setup.Config, u *websocket.Upgrader, executor func(func()), handler http.Handler) error {
	logging.SetLevel(logging.LevelError)
	ln, err := cfg.Listen()
	if err != nil {
		return err
	}
	config := nbhttp.Config{
		Handler:           handler,
		Listen:            func(_, _ string) (net.Listener, error) { return ln, nil },
		IOMod:             nbhttp.IOModNonBlocking,
		EpollMod:          nbio.EPOLLET,
		NPoller:           1,
		ReadBufferSize:    setup.Scratch,
		KeepaliveTime:     wspeer.Idle,
		SupportServerOnly: true,
		ServerExecutor:    executor,
		// A message leaves as one frame.
		MaxWebsocketFramePayloadSize: u.MessageLengthLimit,
		// This is the backlog: past it, the library closes the connection.
		MaxWriteBufferSize: 4 * u.MessageLengthLimit,
	}
	if cfg.Cert == "" {
		config.Addrs = []string{cfg.Addr}
	} else {
		// Only its fork of crypto/tls works without blocking.
		cert, err := tls.LoadX509KeyPair(cfg.Cert, cfg.Key)
		if err != nil {
			return err
		}
		config.AddrsTLS, config.TLSConfig = []string{cfg.Addr}, &tls.Config{Certificates: []tls.Certificate{cert}}
		// An idle connection keeps hold of buffers that it has used. With short
		// reads, and a pool that large messages stay out of, those are small.
		config.ReadBufferSize, config.TLSAllocator = 2<<10, mempool.New(1<<10, wspeer.GatewayLimit)
	}
	u.Engine = nbhttp.NewEngine(config)
	if err := u.Engine.Start(); err != nil {
		return err
	}
	setup.Ready(ln.Addr())
	select {}
}

// send never blocks. The library closes the connection if the write fails.
func send(c *websocket.Conn, kind websocket.MessageType, message []byte) {
	_ = c.WriteMessage(kind, message)
}

func serveEcho(cfg setup.Config) error {
	u := newUpgrader(wspeer.EchoLimit)
	u.OnMessage(send)
	onPoller := func(f func()) { f() } // no handler blocks
	return serve(cfg, u, onPoller, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = u.Upgrade(w, r, nil) // it answers a bad request
	}))
}

type subscriber = wspeer.Subscriber[*websocket.Conn]

func serveGateway(cfg setup.Config) error {
	var hub wspeer.Hub[*websocket.Conn]
	u := newUpgrader(wspeer.GatewayLimit)
	// A connection's callbacks run one at a time, so these come after upgrade.
	u.OnMessage(func(c *websocket.Conn, _ websocket.MessageType, command []byte) {
		send(c, websocket.TextMessage, hub.Command(c.Session().(*subscriber), command))
	})
	u.OnClose(func(c *websocket.Conn, _ error) {
		if s, ok := c.Session().(*subscriber); ok {
			hub.Leave(s)
		}
	})
	upgrade := func(w http.ResponseWriter, r *http.Request) {
		if c, err := u.Upgrade(w, r, nil); err == nil { // or it has answered
			s := &subscriber{Conn: c}
			c.SetSession(s)
			hub.Subscribe(s, wspeer.Topics(r)...)
		}
	}
	// In the pool, publishes overlap, and each finds the sockets in the cache.
	return serve(cfg, u, nil, wspeer.Routes(upgrade, func(topic string, text []byte) (int, error) {
		return hub.Publish(topic, func(c **websocket.Conn) { send(*c, websocket.TextMessage, text) }), nil
	}))
}
