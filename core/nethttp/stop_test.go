package nethttp_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
)

func send(t *testing.T, c net.Conn, path string) {
	_, err := fmt.Fprintf(c, "GET %s HTTP/1.1\r\nHost: a\r\n\r\n", path)
	must(t, err)
}

// ask reads the whole response, and leaves c open.
func ask(t *testing.T, c net.Conn, path string) *http.Response {
	send(t, c, path)
	resp, err := http.ReadResponse(bufio.NewReader(c), nil)
	must(t, err)
	must(t, resp.Body.Close())
	return resp
}

// open returns a connection whose handler has sent its first byte.
func (s *site) open(path string) net.Conn {
	c := s.dial(s.plain)
	send(s.t, c, path)
	_, err := c.Read([]byte{0})
	must(s.t, err)
	return c
}

func rest(t *testing.T, c net.Conn) string {
	defer c.Close()
	got, err := io.ReadAll(c)
	assert.NoError(t, err)
	return string(got)
}

// subscribers serves /subscribe with the messages of topic "a", and "bye" at the turn.
func (s *site) subscribers() *pubsub.Hub[pubsub.Bytes] {
	hub := pubsub.New[pubsub.Bytes](pubsub.Options{})
	s.HandleFunc("/subscribe", func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(s.t, nethttp.Hijack(w, r, func(w *server.Worker, c stream.Conn) core.Future[core.Void] {
			return core.AsyncVoid(func(co *core.Co) error {
				out := stream.New(c)
				defer out.Close()
				defer hub.Subscribe(co.Context(), pubsub.To(out), "a").Close()
				return errors.Join(core.Do(co, out.WriteAll([]byte{0})), core.Do(co, w.Stopping()), core.Do(co, out.WriteAll([]byte("bye"))))
			})
		}))
	})
	return hub
}

// endless serves /endless with a response that lasts as long as its connection.
func (s *site) endless() {
	s.HandleFunc("/endless", func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(s.t, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	})
}

func TestEveryRequestThatRunsIsAnswered(t *testing.T) {
	for _, kind := range slices.Repeat([]string{"plain", "TLS", "HTTP2"}, 3) {
		t.Run(kind, func(t *testing.T) {
			s := start(t)
			var ran, answered atomic.Int64
			s.HandleFunc("/post", func(w http.ResponseWriter, r *http.Request) {
				ran.Add(1)
				_, _ = io.Copy(w, r.Body) // the client checks it
			})
			url, protocol := "https://"+s.secure, http1
			switch kind {
			case "plain":
				url = "http://" + s.plain
			case "HTTP2":
				protocol = http2
			}
			var clients, busy sync.WaitGroup
			for range 16 {
				client := s.client(protocol)
				busy.Add(1)
				clients.Go(func() {
					started := sync.OnceFunc(busy.Done)
					defer started()
					defer client.CloseIdleConnections()
					client.Transport.(*http.Transport).DialContext = dialOnce()
					for ; post(client, url+"/post"); started() {
						answered.Add(1)
					}
				})
			}
			busy.Wait()
			s.stop()
			clients.Wait()
			s.wait()
			assert.Positive(t, ran.Load())
			assert.Equal(t, ran.Load(), answered.Load())
		})
	}
}

// dialOnce spares a client the wait for a refusal, which is long on Windows.
func dialOnce() func(context.Context, string, string) (net.Conn, error) {
	var dialled atomic.Bool
	return func(_ context.Context, network, addr string) (net.Conn, error) {
		if dialled.Swap(true) {
			return nil, net.ErrClosed
		}
		return net.Dial(network, addr)
	}
}

func post(c *http.Client, url string) (answered bool) {
	resp, err := c.Post(url, "text/plain", strings.NewReader("order"))
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return err == nil && string(body) == "order"
}

func TestWhatARequestPublishesDuringTheStopComesBeforeTheGoodbye(t *testing.T) {
	s := start(t)
	hub, entered := s.subscribers(), make(chan bool)
	s.HandleFunc("/publish", func(_ http.ResponseWriter, r *http.Request) {
		entered <- true
		time.Sleep(100 * time.Millisecond) // for goodbyes that do not wait
		_, err := hub.Publish("a", pubsub.Bytes("news ")).Wait(r.Context())
		assert.NoError(t, err)
	})
	conns := []net.Conn{s.open("/subscribe"), s.open("/subscribe"), s.open("/subscribe")}
	publisher := s.dial(s.plain)
	send(t, publisher, "/publish")
	<-entered
	s.stop()
	assert.Contains(t, rest(t, publisher), "200 OK")
	for _, c := range conns {
		assert.Equal(t, "news bye", rest(t, c))
	}
}

// assertSpread stops s. It asserts only "never early", which holds on a machine of any speed.
func assertSpread(s *site, conns []net.Conn, over time.Duration) {
	began, ends := time.Now(), make([]time.Duration, len(conns))
	s.stop()
	var all sync.WaitGroup
	for i, c := range conns {
		all.Go(func() { rest(s.t, c); ends[i] = time.Since(began) })
	}
	all.Wait()
	slices.Sort(ends)
	for i, end := range ends {
		assert.GreaterOrEqual(s.t, end, over/time.Duration(len(ends))*time.Duration(i), "%d of %v", i, ends)
	}
}

func TestDrainSpreadsEveryKindOfConnection(t *testing.T) {
	const drain = 400 * time.Millisecond
	for name, open := range map[string]func(*site) net.Conn{
		"hijacked":   func(s *site) net.Conn { return s.open("/subscribe") },
		"keep-alive": func(s *site) net.Conn { c := s.dial(s.plain); ask(s.t, c, "/"); return c },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, server.WithWorkers(1), server.WithDrain(drain))
			s.subscribers()
			var conns []net.Conn
			for range 8 {
				conns = append(conns, open(s))
			}
			assertSpread(s, conns, drain)
		})
	}
}

func TestSlowRequestDoesNotSendTheOthersAwayAtOnce(t *testing.T) {
	const drain, slow = 250 * time.Millisecond, 300 * time.Millisecond
	s := start(t, server.WithWorkers(1), server.WithDrain(drain))
	s.subscribers()
	s.endless()
	conns := []net.Conn{s.open("/subscribe"), s.open("/subscribe"), s.open("/subscribe"), s.open("/subscribe")}
	request := s.open("/endless")
	s.stop()
	time.Sleep(slow)
	began := time.Now()
	must(t, request.Close())
	for i, c := range conns {
		assert.Equal(t, "bye", rest(t, c))
		assert.GreaterOrEqual(t, time.Since(began), drain/5*time.Duration(i))
	}
}

func TestEndlessResponseDoesNotCostTheOthersTheirGoodbye(t *testing.T) {
	s := start(t, server.WithGrace(3*time.Second))
	s.subscribers()
	s.endless()
	subscriber, request := s.open("/subscribe"), s.open("/endless")
	defer request.Close()
	s.stop()
	assert.Equal(t, "bye", rest(t, subscriber))
}

func TestKeepAliveConnectionIsServedUntilItsTurn(t *testing.T) {
	s := start(t, server.WithWorkers(1), server.WithDrain(time.Hour))
	s.subscribers()
	first, second := s.dial(s.plain), s.dial(s.secure)
	ask(t, first, "/")
	ask(t, second, "/")
	s.stop()
	assert.Empty(t, rest(t, first))
	assert.False(t, ask(t, second, "/").Close)

	send(t, second, "/subscribe") // as the last of its kind, it ends their share of the drain
	assert.Equal(t, "\x00bye", rest(t, second))
	s.wait()
}

func TestEndlessResponseIsCancelledAfterItsOwnGrace(t *testing.T) {
	s := start(t, server.WithWorkers(1), server.WithDrain(time.Hour), server.WithGrace(10*time.Millisecond))
	s.endless()
	first, second := s.open("/endless"), s.open("/endless")
	defer second.Close()
	s.stop()
	rest(t, first)
	must(t, second.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err := io.ReadAll(second)
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestEndlessHTTP2ResponseIsCancelledAfterItsOwnGrace(t *testing.T) {
	s := start(t, server.WithWorkers(1), server.WithDrain(time.Hour), server.WithGrace(10*time.Millisecond))
	s.endless()
	response, err := s.client(http2).Get("https://" + s.secure + "/endless")
	must(t, err)
	defer response.Body.Close()
	later := s.open("/endless") // its turn keeps the drain going
	defer later.Close()
	s.stop()
	_, err = io.ReadAll(response.Body)
	assert.Error(t, err)
	assert.False(t, os.IsTimeout(err))
}

func TestHTTP2ConnectionThatGetsNoGoawayIsNotCutUnderARequest(t *testing.T) {
	const grace = time.Second
	s := start(t, server.WithWorkers(1), server.WithDrain(time.Hour), server.WithGrace(grace))
	s.endless()
	s.HandleFunc("/post", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "keep-alive")
		time.Sleep(20 * time.Millisecond)
		_, _ = io.Copy(w, r.Body) // the client checks it
	})
	client, url := s.client(http2), "https://"+s.secure+"/post"
	defer client.CloseIdleConnections()
	require.True(t, post(client, url))
	later := s.open("/endless") // its turn keeps the drain going
	defer later.Close()
	s.stop()
	for start := time.Now(); time.Since(start) < 2*grace; {
		require.True(t, post(client, url))
	}
}

func TestHandlerThatInsistsOnKeepAliveDoesNotKeepItsConnection(t *testing.T) {
	s := start(t, server.WithWorkers(1), server.WithDrain(time.Hour))
	var afterTurn atomic.Int64
	s.HandleFunc("/insist", func(w http.ResponseWriter, _ *http.Request) {
		if w.Header().Get("Connection") == "close" {
			afterTurn.Add(1)
		}
		w.Header().Set("Connection", "keep-alive")
	})
	first, second := s.dial(s.plain), s.dial(s.plain)
	defer first.Close()
	defer second.Close()
	ask(t, first, "/")
	ask(t, second, "/") // until its turn, net/http is not shut down
	s.stop()
	for r, err := bufio.NewReader(first), error(nil); err == nil; {
		if _, err = io.WriteString(first, "GET /insist HTTP/1.1\r\nHost: a\r\n\r\n"); err == nil {
			_, err = http.ReadResponse(r, nil)
		}
		require.LessOrEqual(t, afterTurn.Load(), int64(1))
	}
}

// Shutdown sends GOAWAY only to the connections that have begun to speak HTTP/2.
func TestHTTP2ClientThatStartsLateDoesNotTakeTheWholeGrace(t *testing.T) {
	s := start(t)
	config := s.trust.Clone()
	config.NextProtos = []string{"h2"}
	c, err := tls.Dial("tcp", s.secure, config)
	must(t, err)
	must(t, c.SetDeadline(time.Now().Add(20*time.Second)))
	s.stop()
	time.Sleep(300 * time.Millisecond)
	const emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
	_, _ = io.WriteString(c, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"+emptySettings) // on a slow machine it is closed by now
	_, err = io.ReadAll(c)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	_ = c.Close() // the server has left
}
