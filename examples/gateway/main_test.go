package main

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/internal/wsclient"
)

func TestMain(m *testing.M) { apptest.Main(m, main) }

// ask returns the status and the body.
func ask(t *testing.T, client *http.Client, method, url, body string, header ...string) string {
	r, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(t, err)
	if len(header) == 2 {
		r.Header.Set(header[0], header[1])
	}
	response, err := client.Do(r)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func dial(t *testing.T, d *websocket.Dialer, url string) *websocket.Conn {
	c, _, err := d.Dial(url, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	require.NoError(t, c.SetReadDeadline(time.Now().Add(time.Minute)))
	return c
}

func next(t *testing.T, c *websocket.Conn) string {
	_, m, err := c.ReadMessage()
	require.NoError(t, err)
	return string(m)
}

func TestDeliversInOrderAndSaysGoodbye(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		require.NoError(t, wsclient.CheckDelivery(s.Addr, 50, 100, nil))
		metrics := ask(t, http.DefaultClient, "GET", "http://"+s.Addr+"/metrics", "")
		assert.Contains(t, metrics, "gateway_delivered_total 5000\n")
		assert.Regexp(t, `gateway_worker_busy_seconds_total\{worker="0"\} 0?\.?\d*[1-9]`, metrics)
		c := dial(t, new(websocket.Dialer), "ws://"+s.Addr+"/ws")
		require.NoError(t, s.Stop(20*time.Second))
		_, _, err := c.ReadMessage()
		assert.True(t, websocket.IsCloseError(err, websocket.CloseGoingAway), err)
		assert.Empty(t, apptest.Complaints(s))
	}, "-workers", "3")
}

func TestCommandsAsPeopleTypeThem(t *testing.T) {
	s := apptest.Start(t)
	c := dial(t, new(websocket.Dialer), "ws://"+s.Addr+"/ws?topic=old")
	for _, step := range [][2]string{
		{"sub a", "ok"}, {" SUB \t two words \r\n", "ok"}, {"sub a", "ok"}, {"unsub old", "ok"}, {"unsub never", "ok"},
		{"sub", "error: a topic has"}, {"sub " + strings.Repeat("x", 257), "error: a topic has"},
		{"sub1", "error: send"}, {"subscribe a", "error: send"}, {"", "error: send"},
	} {
		require.NoError(t, c.WriteMessage(websocket.TextMessage, []byte(step[0])))
		assert.True(t, strings.HasPrefix(next(t, c), step[1]), step[0])
	}
	for _, step := range [][2]string{{"old", "200 0\n"}, {"two+words", "200 1\n"}, {"a", "200 1\n"}} {
		assert.Equal(t, step[1], ask(t, http.DefaultClient, "POST", "http://"+s.Addr+"/publish?topic="+step[0], "x="+step[0], "Content-Type", "application/x-www-form-urlencoded"))
	}
	assert.Equal(t, "x=two+words, x=a", next(t, c)+", "+next(t, c))
}

func TestBadRequestsSayWhy(t *testing.T) {
	base := "http://" + apptest.Start(t, "-token", "secret", "-debug").Addr
	for _, c := range []struct{ method, path, body, want string }{
		{"POST", "/publish?topic=a", "", "401 the token"},
		{"GET", "/ws?token=wrong", "", "401 the token"},
		{"GET", "/debug/pprof/", "", "401 the token"},
		{"GET", "/ws?token=secret", "", "426 websocket: this is not"},
		{"POST", "/publish?token=secret", "", "400 name one topic"},
		{"POST", "/publish?token=secret&topic=100%", "", "400 invalid URL escape"},
		{"POST", "/publish?token=secret&topic=a", "\xff", "400 the body is not valid UTF-8"},
		{"POST", "/publish?token=secret&topic=a", strings.Repeat("a", maxBody+1), "413 the body is too large"},
		{"GET", "/healthz", "", "200 ok"},
		{"GET", "/debug/tasks?token=secret", "", "200 "},
	} {
		got := ask(t, http.DefaultClient, c.method, base+c.path, c.body)
		assert.True(t, strings.HasPrefix(got, c.want), "%s: %.80s", c.path, got)
	}
	assert.Equal(t, "200 0\n", ask(t, http.DefaultClient, "POST", base+"/publish?topic=a", "", "Authorization", "bearer secret"))
	assert.Contains(t, ask(t, http.DefaultClient, "POST", base+"/publish?topic=a&token=secret", "", "Origin", "https://evil.example"), "403 ")
}

func TestOverBothFormsOfTLS(t *testing.T) {
	pem := filepath.Join(t.TempDir(), "cert.pem")
	trust := apptest.WriteCertificate(t, pem)
	for _, form := range []string{"-stock-tls=false", "-stock-tls"} {
		s := apptest.Start(t, "-cert", pem, "-key", pem, form)
		c := dial(t, &websocket.Dialer{TLSClientConfig: trust}, "wss://"+s.Addr+"/ws?topic=a")
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust.Clone(), ForceAttemptHTTP2: true}}
		for _, size := range []int{1, 20_000, maxBody} {
			body := strings.Repeat("a", size)
			assert.Equal(t, "200 1\n", ask(t, client, "POST", "https://"+s.Addr+"/publish?topic=a", body))
			assert.True(t, body == next(t, c))
		}
	}
}
