package wstest

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	gorilla "github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/websocket"
	"github.com/rouse-rt/rouse/examples/pollers"
)

type unhijackable struct{ http.ResponseWriter }

func TestRefusalHasAStatusAndNamesItsCause(t *testing.T) {
	for _, c := range []struct {
		change func(w http.ResponseWriter, r *http.Request)
		status int
		cause  string
	}{
		{func(_ http.ResponseWriter, r *http.Request) { r.Proto, r.ProtoMajor = "HTTP/2.0", 2 }, 400, "HTTP/2.0"},
		{func(_ http.ResponseWriter, r *http.Request) { r.Header.Set("Origin", "https://example.org") }, 403, `Host is "example.com"`},
		{func(_ http.ResponseWriter, r *http.Request) {
			r.TLS = new(tls.ConnectionState)
			r.Header.Set("Origin", "http://example.com")
		}, 403, "has to be https"},
		{func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Sec-WebSocket-Protocol", "v9") }, 400, `"v9"`},
		{func(http.ResponseWriter, *http.Request) {}, 500, "cannot be upgraded"},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		for line := range strings.Lines(request) {
			if key, value, ok := strings.Cut(strings.TrimSpace(line), ": "); ok {
				r.Header.Set(key, value)
			}
		}
		c.change(w, r)
		assert.Error(t, new(websocket.Config).Upgrade(unhijackable{w}, r, nil))
		assert.Equal(t, c.status, w.Code)
		assert.Contains(t, w.Body.String(), c.cause)
		assert.Empty(t, w.Header().Values("Upgrade"))
	}
}

func TestSubprotocolsAsHeadersAreUsed(t *testing.T) {
	eachPoller(t, websocket.Config{Subprotocols: []string{"v1"}}, func(co *core.Co, c *websocket.Conn) error {
		return core.Do(co, c.WriteText(c.Subprotocol()))
	}, func(s *site) {
		config := websocket.Config{Header: http.Header{"sec-websocket-protocol": {"v1, ticket.42"}}}
		must(s, run(s.T, pollers.All[0], func(co *core.Co) error {
			c, err := core.Await(co, config.Dial("ws://"+s.addr+"?choose=ticket.42"))
			if err != nil {
				return err
			}
			defer c.Close()
			m, err := core.Await(co, c.Read())
			assert.Equal(s, []string{"ticket.42", "ticket.42"}, []string{string(m.Data), c.Subprotocol()})
			return err
		}))
	})
}

func TestDialReadsPastInterimResponsesAndTakesKeysInAnyCase(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		w.WriteHeader(http.StatusContinue)
		assert.Equal(t, []string{"13"}, r.Header.Values("Sec-WebSocket-Version"))
		assert.Equal(t, []string{"probe"}, r.Header.Values("User-Agent"))
		assert.Equal(t, "example.org", r.Host)
		if c, err := new(gorilla.Upgrader).Upgrade(w, r, nil); assert.NoError(t, err) {
			defer c.Close()
			_, _, _ = c.ReadMessage() // it answers the close frame
		}
	}))
	defer s.Close()
	config := websocket.Config{Header: http.Header{"host": {"example.org"}, "user-agent": {"probe"}, "sec-websocket-version": {"13"}}}
	must(t, run(t, pollers.All[0], func(co *core.Co) error {
		c, err := core.Await(co, config.Dial(s.URL))
		if err != nil {
			return err
		}
		return c.Close()
	}))
}

func TestDialKeepsPasswordsOutOfErrors(t *testing.T) {
	s := httptest.NewServer(http.NotFoundHandler())
	defer s.Close()
	host := strings.TrimPrefix(s.URL, "http://")
	for _, url := range []string{
		"ws://u:secret@" + host, "ws://u:secret%zz@" + host, "ws://u:secret/x@" + host, "ws://u:secret#x@" + host,
		"ws://u:secret@" + host + ":port", "u:secret@" + host, "ftp://u:secret@" + host, "ws://u:secret@" + host + "/\x7f",
	} {
		err := run(t, pollers.All[0], func(co *core.Co) error { return core.Do(co, websocket.Dial(url)) })
		if assert.Error(t, err, url) {
			assert.NotContains(t, err.Error(), "secret")
		}
	}
}
