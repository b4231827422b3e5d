package nethttp_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = require.NoError

// A site is a running server with a plain and a secure listener, and a server on
// package net beside it.
type site struct {
	*http.ServeMux
	t                      *testing.T
	server                 *server.Server
	plain, secure, foreign string
	foreignTLS             *httptest.Server
	trust                  *tls.Config
	stop                   func()
	result                 core.Shared[core.Void]
}

func start(t *testing.T, options ...server.Option) *site {
	testkit.NoLeaks(t)
	s := server.New(pollerkit.NewPoll, append([]server.Option{server.WithWorkers(2), server.WithGrace(time.Hour)}, options...)...)
	site := &site{ServeMux: http.NewServeMux(), t: t, server: s}
	site.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.Proto, " ", r.TLS != nil) })
	site.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		if err := nethttp.Hijack(w, r, echo); errors.Is(err, http.ErrNotSupported) {
			http.Error(w, err.Error(), http.StatusNotImplemented)
		} else {
			assert.NoError(t, err)
		}
	})
	foreign := httptest.NewServer(nethttp.Adopt(s, site))
	t.Cleanup(foreign.Close)
	site.foreign, site.foreignTLS = foreign.Listener.Addr().String(), httptest.NewTLSServer(nethttp.Adopt(s, site))
	t.Cleanup(site.foreignTLS.Close)
	site.trust = site.foreignTLS.Client().Transport.(*http.Transport).TLSClientConfig.Clone()

	listen := func(addr *string) *netio.Listener {
		ln, err := netio.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		*addr = ln.Addr().String()
		return ln
	}
	front := nethttp.New(s, &http.Server{Handler: site})
	front.Handle(listen(&site.plain))
	front.HandleTLS(listen(&site.secure), &tls.Config{Certificates: site.foreignTLS.TLS.Certificates})
	ctx, stop := context.WithCancel(t.Context())
	site.stop = stop
	go func() { site.result.Complete(core.Void{}, s.Run(ctx)) }()
	t.Cleanup(site.wait)
	return site
}

func (s *site) wait() {
	_, err := s.result.Wait()
	must(s.t, err)
}

func echo(w *server.Worker, c stream.Conn) core.Future[core.Void] {
	return core.AsyncVoid(func(co *core.Co) error {
		defer c.Close()
		if co.Context().Executor() != w.Executor() {
			return errors.New("on another executor")
		}
		return core.Do(co, stream.Copy(c, c))
	})
}

func (s *site) client(allow ...func(*http.Protocols, bool)) *http.Client {
	transport := &http.Transport{TLSClientConfig: s.trust.Clone(), Protocols: new(http.Protocols)}
	for _, set := range allow {
		set(transport.Protocols, true)
	}
	s.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: time.Minute}
}

var http1, http2, h2c = (*http.Protocols).SetHTTP1, (*http.Protocols).SetHTTP2, (*http.Protocols).SetUnencryptedHTTP2

func get(c *http.Client, url string) string {
	resp, err := c.Get(url)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return string(body)
}

func (s *site) dial(addr string) net.Conn {
	c, err := net.Dial("tcp", addr)
	must(s.t, err)
	s.t.Cleanup(func() { _ = c.Close() })
	must(s.t, c.SetDeadline(time.Now().Add(time.Minute)))
	if addr != s.secure {
		return c
	}
	config := s.trust.Clone()
	config.ServerName = "example.com"
	return tls.Client(c, config)
}

func TestProtocolsAndTLSState(t *testing.T) {
	s := start(t)
	assert.Equal(t, "HTTP/1.1 false", get(s.client(http1), "http://"+s.plain))
	assert.Equal(t, "HTTP/1.1 true", get(s.client(http1), "https://"+s.secure))
	assert.Equal(t, "HTTP/2.0 true", get(s.client(http1, http2), "https://"+s.secure))
	assert.Contains(t, get(s.client(h2c), "http://"+s.plain), "HTTP/2 needs TLS")
}

func TestHijackLosesNothingAfterKeepAliveRequests(t *testing.T) {
	s := start(t)
	for _, addr := range []string{s.plain, s.secure, s.foreign} {
		for _, ahead := range []string{"", "x", strings.Repeat("ahead", 3000)} {
			c := s.dial(addr)
			r := bufio.NewReader(c)
			_, err := io.WriteString(c, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
			must(t, err)
			resp, err := http.ReadResponse(r, nil)
			must(t, err)
			must(t, resp.Body.Close())
			for _, piece := range []string{"GET /echo HTTP/1.1\r\nHost: a\r\n\r\n" + ahead, "1", "2"} {
				_, err = io.WriteString(c, piece)
				must(t, err)
			}
			must(t, c.(interface{ CloseWrite() error }).CloseWrite())
			got, err := io.ReadAll(r)
			must(t, err)
			assert.True(t, ahead+"12" == string(got), "%.20q", got)
		}
	}
}

func TestWhatCannotBeHijackedIsStillAnswered(t *testing.T) {
	s := start(t)
	assert.Contains(t, get(s.client(http2), "https://"+s.secure+"/echo"), "HTTP/2.0")
	assert.Contains(t, get(s.client(http1), s.foreignTLS.URL+"/echo"), "TLS connection of package net")
	bare := httptest.NewServer(s)
	defer bare.Close()
	assert.Contains(t, get(s.client(http1), bare.URL+"/echo"), "neither a Front nor Adopt")
}

func TestHijackLeavesNoGoroutineOrRequest(t *testing.T) {
	s := start(t)
	requests := make(chan weak.Pointer[http.Request], 1)
	s.HandleFunc("/hold", func(w http.ResponseWriter, r *http.Request) {
		requests <- weak.Make(r)
		assert.NoError(t, nethttp.Hijack(w, r, func(_ *server.Worker, c stream.Conn) core.Future[core.Void] {
			runtime.KeepAlive(r)
			return future.Map(stream.Copy(c, c), func(int64) (core.Void, error) { return core.Void{}, nil })
		}))
	})
	for _, addr := range []string{s.plain, s.secure, s.foreign} {
		c := s.dial(addr)
		_, err := io.WriteString(c, "GET /hold HTTP/1.1\r\nHost: a\r\n\r\nx")
		must(t, err)
		_, err = c.Read([]byte{0})
		must(t, err)
		request := <-requests
		assert.Eventually(t, func() bool {
			runtime.GC()
			stacks := make([]byte, 1<<20)
			return request.Value() == nil && !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("http.(*conn)"))
		}, 20*time.Second, 10*time.Millisecond)
	}
}

func TestShutdownFinishesRequestsAndClosesIdleConnections(t *testing.T) {
	s := start(t)
	entered, release, answers := make(chan bool), make(chan bool), make(chan string)
	s.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		entered <- true
		<-release
		_, _ = io.WriteString(w, "done")
	})
	for _, protocol := range []func(*http.Protocols, bool){http1, http2} {
		assert.Contains(t, get(s.client(protocol), "https://"+s.secure), "true") // and then it idles
		go func(c *http.Client) { answers <- get(c, "https://"+s.secure+"/slow") }(s.client(protocol))
		<-entered
	}
	late := s.dial(s.plain) // connected, and its request is still on the way
	s.stop()
	time.Sleep(300 * time.Millisecond)
	_, err := io.WriteString(late, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	must(t, err)
	got, err := io.ReadAll(late)
	must(t, err)
	assert.Contains(t, string(got), "200 OK")
	close(release)
	assert.Equal(t, "done done", <-answers+" "+<-answers)
	s.wait()
}

// The end of a client's input also ends its request's context.
func TestHijackServesAClientThatHasSentEverything(t *testing.T) {
	s := start(t)
	s.HandleFunc("/late", func(w http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		assert.NoError(t, nethttp.Hijack(w, r, func(_ *server.Worker, c stream.Conn) core.Future[core.Void] {
			return core.AsyncVoid(func(co *core.Co) error {
				defer c.Close()
				return core.Do(co, stream.New(c).WriteAll([]byte("served")))
			})
		}))
	})
	assert.Contains(t, get(s.client(http1), "http://"+s.plain), "HTTP") // so the workers have started
	for _, addr := range slices.Repeat([]string{s.plain, s.secure, s.foreign}, 10) {
		c := s.dial(addr)
		_, err := io.WriteString(c, "GET /late HTTP/1.1\r\nHost: a\r\n\r\n")
		must(t, errors.Join(err, c.(interface{ CloseWrite() error }).CloseWrite()))
		got, err := io.ReadAll(c)
		must(t, err)
		require.Equal(t, "served", string(got))
	}
}
