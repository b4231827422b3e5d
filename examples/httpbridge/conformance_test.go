package main

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/net/nettest"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/examples/pollers"
)

// connect returns both ends of a TCP connection, under TLS if there are configs.
func connect(co *core.Co, client, server *tls.Config) (a, b stream.Conn, err error) {
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer ln.Close()
	plain, err := core.Await(co, future.Join(netio.Dial("tcp", ln.Addr().String()), ln.Accept()))
	if err != nil || client == nil {
		return plain.First, plain.Second, err
	}
	secure, err := core.Await(co, future.Join(stream.TLSClient(plain.First, client), stream.TLSServer(plain.Second, server)))
	return secure.First, secure.Second, err
}

func bridged(p pollers.Poller, client, server *tls.Config) nettest.MakePipe {
	return func() (net.Conn, net.Conn, func(), error) {
		poller, err := p.New()
		if err != nil {
			return nil, nil, nil, err
		}
		ex := core.NewExecutor(core.WithPoller(poller))
		made := core.Spawn(ex, core.Async(func(co *core.Co) (ends [2]net.Conn, err error) {
			a, b, err := connect(co, client, server)
			if err != nil {
				return ends, err
			}
			return [2]net.Conn{stream.NetConn(ex, a), stream.NetConn(ex, b)}, nil
		}))
		go core.BlockOn(ex, made) //nolint:errcheck // made has the result
		ends, err := made.Wait()
		return ends[0], ends[1], func() { _ = ex.Close() }, err
	}
}

func TestBridgeIsANetConn(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	client := donor.Client().Transport.(*http.Transport).TLSClientConfig
	client.ServerName = "127.0.0.1"
	for _, p := range pollers.All {
		t.Run(p.Name+"/plain", func(t *testing.T) { nettest.TestConn(t, bridged(p, nil, nil)) })
		t.Run(p.Name+"/tls", func(t *testing.T) { nettest.TestConn(t, bridged(p, client, donor.TLS)) })
	}
}
