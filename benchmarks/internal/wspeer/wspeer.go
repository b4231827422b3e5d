// Package wspeer is what the WebSocket peers share: their limits, the hub of
// topics and the gateway's endpoints. So they differ only in their library.
package wspeer

import (
	"bytes"
	"crypto/tls"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

const (
	// EchoLimit is the largest message of an echo server.
	EchoLimit = 32 << 20
	// GatewayLimit is the largest message of a gateway.
	GatewayLimit = 1 << 20
	// GatewayBuffer is the size of a buffer that a subscriber must keep. Commands fit it.
	GatewayBuffer = 128
	// Backlog is how many messages may wait for a subscriber before it is dropped.
	Backlog = 256
	// Idle is how long a connection may be silent. It outlasts any run.
	Idle = time.Hour
)

// EchoBuffer is the size of a connection's buffer in an echo server. A frame
// fits it, and so takes one system call, unless it is so large that it is
// better read in place.
func EchoBuffer(cfg setup.Config) int {
	const maxHeader = 14
	if cfg.Size > 64<<10 {
		return 4 << 10
	}
	return max(cfg.Size+maxHeader, GatewayBuffer)
}

// Modes gives a peer's modes. The gateway uses TLS if it has a certificate.
func Modes(echo, gateway func(setup.Config) error) map[string]func(setup.Config) error {
	return map[string]func(setup.Config) error{"ws-echo": echo, "gateway": gateway, "gateway-tls": gateway}
}

// Serve runs net/http, with TLS if cfg has a certificate.
func Serve(cfg setup.Config, handler http.Handler) error {
	ln, err := cfg.Listen()
	if err != nil {
		return err
	}
	if cfg.Cert != "" {
		config, err := cfg.TLS()
		if err != nil {
			return err
		}
		ln = tls.NewListener(ln, config)
	}
	setup.Ready(ln.Addr())
	return (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(ln)
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Borrow reads a message into a pooled buffer, and lends that to use.
func Borrow(message io.Reader, use func([]byte) error) error {
	buf := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buf)
	buf.Reset()
	if _, err := buf.ReadFrom(message); err != nil {
		return err
	}
	return use(buf.Bytes())
}
