package wstest

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	coder "github.com/coder/websocket"
	gorilla "github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/websocket"
	"github.com/rouse-rt/rouse/examples/pollers"
)

var messages = []string{"", "é", strings.Repeat("a", 125), strings.Repeat("b", 126), strings.Repeat("cé", 21845), strings.Repeat("long é ", 100_000)}

func TestOtherClients(t *testing.T) {
	for _, compress := range []bool{false, true} {
		eachPoller(t, websocket.Config{Compress: compress, Subprotocols: []string{"v1"}}, echo, func(s *site) {
			g, _, err := (&gorilla.Dialer{EnableCompression: true, Subprotocols: []string{"v1"}}).Dial("ws://"+s.addr, nil)
			must(s, err)
			defer g.Close()
			c, _, err := coder.Dial(s.Context(), "ws://"+s.addr, &coder.DialOptions{CompressionMode: coder.CompressionContextTakeover, Subprotocols: []string{"v1"}})
			must(s, err)
			c.SetReadLimit(1 << 20)
			assert.Equal(s, "v1v1", g.Subprotocol()+c.Subprotocol())
			for _, m := range messages {
				must(s, errors.Join(g.WriteMessage(gorilla.TextMessage, []byte(m)), c.Write(s.Context(), coder.MessageBinary, []byte(m))))
				kind, got, err := g.ReadMessage()
				assert.True(s, err == nil && kind == gorilla.TextMessage && string(got) == m, "gorilla: %v", err)
				other, got, err := c.Read(s.Context())
				assert.True(s, err == nil && other == coder.MessageBinary && string(got) == m, "coder: %v", err)
			}
			must(s, c.Close(4000, "bye"))
			assert.Equal(s, &websocket.CloseError{Code: 4000, Reason: "bye"}, <-s.ended)
			must(s, g.WriteMessage(gorilla.CloseMessage, nil))
			assert.Equal(s, &websocket.CloseError{Code: websocket.NoStatus}, <-s.ended)
		})
	}
}

func otherServers() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/gorilla", func(w http.ResponseWriter, r *http.Request) {
		c, err := (&gorilla.Upgrader{EnableCompression: true, Subprotocols: []string{"v1"}}).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer c.Close()
		for err = c.WriteMessage(gorilla.TextMessage, []byte("hello")); err == nil; {
			kind, m, readErr := c.ReadMessage()
			if err = readErr; err == nil {
				err = c.WriteMessage(kind, m)
			}
		}
	})
	mux.HandleFunc("/coder", func(w http.ResponseWriter, r *http.Request) {
		c, err := coder.Accept(w, r, &coder.AcceptOptions{CompressionMode: coder.CompressionContextTakeover, Subprotocols: []string{"v1"}})
		if err != nil {
			return
		}
		defer c.CloseNow() //nolint:errcheck // the client checks how it ends
		c.SetReadLimit(1 << 20)
		for err = c.Write(r.Context(), coder.MessageText, []byte("hello")); err == nil; {
			kind, m, readErr := c.Read(r.Context())
			if err = readErr; err == nil {
				err = c.Write(r.Context(), kind, m)
			}
		}
	})
	return mux
}

func run(t *testing.T, p pollers.Poller, body func(co *core.Co) error) error {
	poller, err := p.New()
	must(t, err)
	ex := core.NewExecutor(core.WithPoller(poller))
	defer ex.Close()
	_, err = core.BlockOn(ex, core.AsyncVoid(body))
	return err
}

func TestOtherServers(t *testing.T) {
	plain, secure := httptest.NewServer(otherServers()), httptest.NewTLSServer(otherServers())
	defer plain.Close()
	defer secure.Close()
	trust := secure.Client().Transport.(*http.Transport).TLSClientConfig
	for _, p := range pollers.All {
		for i, url := range []string{plain.URL + "/gorilla", secure.URL + "/gorilla", secure.URL + "/coder", plain.URL + "/coder"} {
			for _, compress := range []bool{false, true} {
				config := &websocket.Config{TLS: trust, Compress: compress, Subprotocols: []string{"v0", "v1"}}
				assert.NoError(t, run(t, p, func(co *core.Co) error {
					return converse(co, config, strings.Replace(url, "http", "ws", 1))
				}), "%s, server %d, compress %t", p.Name, i, compress)
			}
		}
	}
}

func converse(co *core.Co, config *websocket.Config, url string) error {
	c, err := core.Await(co, config.Dial(url))
	if err != nil {
		return err
	}
	defer c.Close()
	for i, want := range append([]string{"hello"}, messages...) {
		if i > 0 {
			err = core.Do(co, c.WriteText(want))
		}
		m, readErr := core.Await(co, c.Read())
		if err = errors.Join(err, readErr); err != nil || string(m.Data) != want || c.Subprotocol() != "v1" {
			return fmt.Errorf("message %d is %.20q: %v", i, m.Data, err)
		}
	}
	err = errors.Join(c.Shutdown(4000, "bye"), core.Do(co, c.Read()))
	if e, ok := errors.AsType[*websocket.CloseError](err); !ok || e.Code != 4000 {
		return fmt.Errorf("closing: %v", err)
	}
	return nil
}

func TestFailedDialsNameTheCause(t *testing.T) {
	s := httptest.NewServer(otherServers())
	defer s.Close()
	for url, cause := range map[string]string{s.URL + "/missing": "404 Not Found", "localhost:80": "ws://host/path", "ws://": "ws://host/path"} {
		assert.ErrorContains(t, run(t, pollers.All[0], func(co *core.Co) error { return core.Do(co, websocket.Dial(url)) }), cause)
	}
}
