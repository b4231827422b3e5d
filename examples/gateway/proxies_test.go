//go:build proxies && unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gobwas/ws"
	gorilla "github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/websocket"
	"github.com/rouse-rt/rouse/examples/internal/app"
	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/pollers"
)

const (
	// A client that lags starts to read this long after a close has begun, and then
	// takes lagPause for each message.
	lag      = 300 * time.Millisecond
	lagPause = time.Millisecond

	goingAway = closedWith(websocket.GoingAway)
)

func TestProxyKeepsIdleClients(t *testing.T) {
	// These are to each other as the default ping is to Debian's 50 s for haproxy:
	// one ping left out is too many.
	const ping, timeout = 1800 * time.Millisecond, 3 * time.Second
	eachProxy(t, func(t *testing.T, p proxy) {
		shorten := []string{p.idleTimeout + " 60s", p.idleTimeout + " " + timeout.String()}
		idle := func(ping time.Duration) (addr string, ends []<-chan transcript, stop func(time.Duration) error) {
			s := apptest.Start(t, "-ping", ping.String())
			addr = p.start(t, s.Addr, shorten...)
			for _, c := range dialClients(t, "ws://"+addr+"/ws?topic=news", 4) {
				ends = append(ends, c.listen(0))
			}
			return addr, ends, s.Stop
		}
		addr, pinged, stop := idle(ping)
		_, unpinged, _ := idle(-1)
		time.Sleep(3*timeout + ping/2)

		for _, end := range unpinged {
			assert.NotErrorIs(t, receive(t, end, "the proxy to cut a client that is not pinged").end, goingAway)
		}
		pub := publisher{name: "late"}
		require.NoError(t, pub.post(newHTTPClient(t), addr))
		require.Equal(t, len(pinged), pub.reached[0], "clients that are still there")
		require.NoError(t, stop(hang))
		for _, end := range pinged {
			got := receive(t, end, "the goodbye")
			assert.Equal(t, []string{pub.label(0)}, got.labels)
			assert.ErrorIs(t, got.end, goingAway)
		}
	})
}

func TestProxyLosesNothingWhenTheGatewayCloses(t *testing.T) {
	const messages = 200
	eachProxy(t, func(t *testing.T, p proxy) {
		s := apptest.Start(t)
		addr := p.start(t, s.Addr)
		clients := dialClients(t, "ws://"+addr+"/ws?topic=news", 2)
		pub, poster := publisher{name: "p"}, newHTTPClient(t)
		for range messages {
			require.NoError(t, pub.post(poster, addr))
		}
		awaitMetric(t, s.Addr, "delivered_total", messages*len(clients))

		tooBig := strings.Repeat("x", 1<<20+1)
		for _, c := range clients {
			go func() {
				_, _ = c.send(tooBig) // a failure shows in the transcript
				c.chatter()
			}()
		}
		awaitMetric(t, s.Addr, "subscribers", 0)
		time.Sleep(lag)
		var ends []<-chan transcript
		for _, c := range clients {
			ends = append(ends, c.listen(lagPause))
		}
		for i, c := range clients {
			got := receive(t, ends[i], "the close frame")
			assert.Equal(t, messages, inOrder(t, c, got, &pub), "messages for %s", c.name)
			assert.ErrorIs(t, got.end, closedWith(websocket.MessageTooBig), c.name)
		}
	})
}

// inOrder checks that c has got p's messages from the first, with no gap, and
// returns how many.
func inOrder(t *testing.T, c *client, got transcript, p *publisher) (n int) {
	for _, label := range got.labels {
		if strings.HasPrefix(label, p.name+"#") {
			require.Equal(t, p.label(n), label, c.name)
			n++
		}
	}
	return n
}

func TestProxyLosesNothingWhenOurClientCloses(t *testing.T) {
	const commands = 5000
	eachProxy(t, func(t *testing.T, p proxy) {
		// The client reads no answers, so they are counted as they leave the gateway.
		s := apptest.Start(t)
		tapped, sent := tap(t, s.Addr)
		addr := p.start(t, tapped)

		poster := newHTTPClient(t)
		var pushing sync.WaitGroup
		t.Cleanup(pushing.Wait)
		pushing.Go(func() {
			pub := publisher{name: "p"}
			for t.Context().Err() == nil && assert.NoError(t, pub.post(poster, s.Addr)) {
				time.Sleep(2 * time.Millisecond)
			}
		})

		ex, err := app.App{Poller: pollers.All[0]}.NewExecutor()
		require.NoError(t, err)
		defer ex.Close()
		done := make(chan error, 1)
		go func() {
			_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error { return burst(co, addr, commands) }))
			done <- err
		}()
		require.NoError(t, receive(t, done, "the client to close"))

		_, frames, _ := bytes.Cut(receive(t, sent, "the gateway to close"), []byte("HTTP/1.1 101 "))
		_, frames, _ = bytes.Cut(frames, []byte("\r\n\r\n"))
		var answers int
		var code ws.StatusCode
		for r := bytes.NewReader(frames); r.Len() > 0; {
			f, err := readFrame(r)
			if !assert.NoError(t, err) {
				break
			} else if f.Header.OpCode == ws.OpClose {
				code, _ = ws.ParseCloseFrameData(f.Payload)
			} else if string(f.Payload) == "ok" {
				answers++
			}
		}
		assert.Equal(t, commands, answers, "commands that the gateway has obeyed")
		assert.Equal(t, ws.StatusNormalClosure, code)
	})
}

// burst waits until the gateway is pushing, sends commands, and leaves.
func burst(co *core.Co, addr string, commands int) error {
	c, err := core.Await(co, websocket.Dial("ws://"+addr+"/ws?topic=news"))
	if err != nil {
		return err
	}
	defer c.Close()
	err = core.Do(co, c.Read())
	for i := 0; i < commands && err == nil; i++ {
		err = core.Do(co, c.WriteText(fmt.Sprintf("unsub %0200d", i)))
	}
	return err
}

// eachStop runs test for each proxy, with and without a drain.
func eachStop(t *testing.T, test func(t *testing.T, p proxy, drain time.Duration)) {
	eachProxy(t, func(t *testing.T, p proxy) {
		for _, drain := range []time.Duration{0, 2 * time.Second} {
			t.Run("drain="+drain.String(), func(t *testing.T) { test(t, p, drain) })
		}
	})
}

func TestProxyLosesNothingAtAStop(t *testing.T) {
	const head = 50 // messages of each publisher before the stop
	eachStop(t, func(t *testing.T, p proxy, drain time.Duration) {
		s := apptest.Start(t, "-workers", "3", "-drain", drain.String(), "-grace", hang.String())
		addr := p.start(t, s.Addr)
		clients := dialClients(t, "ws://"+addr+"/ws?topic=news", 4)
		ends := make([]<-chan transcript, len(clients))
		for i, c := range clients {
			go c.chatter()
			if i%2 == 0 { // the others lag
				ends[i] = c.listen(0)
			}
		}
		publishers := []*publisher{{name: "a"}, {name: "b"}, {name: "c"}}
		underWay, refused := make(chan error, len(publishers)), make(chan error, len(publishers))
		for _, pub := range publishers {
			poster := newHTTPClient(t)
			go func() {
				var err error
				for err == nil && len(pub.reached) < head {
					err = pub.post(poster, addr)
				}
				for underWay <- err; err == nil; err = pub.post(poster, addr) {
					time.Sleep(5 * time.Millisecond)
				}
				refused <- err
			}()
		}
		for range publishers {
			require.NoError(t, receive(t, underWay, "a publisher"))
		}

		// A command that is still in the proxy may cross the goodbye. A client's new
		// topic shows that those before it are not.
		arrived := make([]int, len(clients))
		for i, c := range clients {
			var err error
			arrived[i], err = c.send("sub " + c.name)
			require.NoError(t, err)
		}
		awaitMetric(t, s.Addr, "topics", 1+len(clients))

		began := time.Now()
		require.NoError(t, s.Signal(syscall.SIGTERM))
		time.Sleep(lag)
		for i, c := range clients {
			if ends[i] == nil {
				ends[i] = c.listen(lagPause)
			}
		}
		require.NoError(t, s.Wait(hang))
		assert.GreaterOrEqual(t, time.Since(began), drain/2, "the goodbyes are spread")
		assert.Empty(t, apptest.Complaints(s))
		for range publishers {
			t.Log("a publisher ends with ", receive(t, refused, "a publisher to be refused"))
		}

		// A message whose POST has failed must have reached nobody.
		promised, delivered := map[string]int{}, map[string]int{}
		for i, c := range clients {
			got := receive(t, ends[i], "the goodbye")
			assert.ErrorIs(t, got.end, goingAway, c.name)
			assert.GreaterOrEqual(t, got.answers, arrived[i], "answers for %s", c.name)
			for _, pub := range publishers {
				for n := range inOrder(t, c, got, pub) {
					delivered[pub.label(n)]++
				}
			}
		}
		for _, pub := range publishers {
			for n, subscribers := range pub.reached {
				promised[pub.label(n)] = subscribers
			}
		}
		assert.Empty(t, differences(promised, delivered))
	})
}

func differences(promised, delivered map[string]int) (lines []string) {
	for label, n := range promised {
		if delivered[label] != n {
			lines = append(lines, fmt.Sprintf("%s reached %d of %d;", label, delivered[label], n))
		}
	}
	for label, n := range delivered {
		if _, answered := promised[label]; !answered {
			lines = append(lines, fmt.Sprintf("%s reached %d, and its POST failed;", label, n))
		}
	}
	return lines
}

// A stop says goodbye only after its last request. So one that is left unfinished
// gives a time that is surely after the signal and before the goodbye.
func TestProxyAnswersCommandsUntilTheGoodbye(t *testing.T) {
	const commands = 100
	eachStop(t, func(t *testing.T, p proxy, drain time.Duration) {
		s := apptest.Start(t, "-drain", drain.String(), "-grace", (2 * hang).String())
		clients := dialClients(t, "ws://"+p.start(t, s.Addr)+"/ws?topic=news", 1)
		finish := beginPublish(t, s.Addr, "last")
		require.NoError(t, s.Signal(syscall.SIGTERM))
		require.Eventually(t, func() bool {
			c, err := net.Dial("tcp", s.Addr)
			return err != nil || c.Close() != nil
		}, hang, 10*time.Millisecond, "the gateway still accepts")

		var ends []<-chan transcript
		for _, c := range clients {
			for range commands {
				require.NoError(t, c.write("unsub nothing"), c.name)
			}
			for i := range commands {
				m, err := c.read()
				require.NoError(t, err, "answer %d for %s", i, c.name)
				require.Equal(t, "ok", m)
			}
			ends = append(ends, c.listen(0))
		}
		assert.Equal(t, fmt.Sprintln(http.StatusOK, len(clients)), finish())
		for _, end := range ends {
			got := receive(t, end, "the goodbye")
			assert.Equal(t, []string{"last"}, got.labels)
			assert.ErrorIs(t, got.end, goingAway)
		}
		require.NoError(t, s.Wait(hang))
		assert.Empty(t, apptest.Complaints(s))
	})
}

// beginPublish returns once the handler waits for the body. finish sends that, and
// returns the status and the answer.
func beginPublish(t *testing.T, addr, body string) (finish func() string) {
	c, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	require.NoError(t, c.SetDeadline(time.Now().Add(hang)))
	r := bufio.NewReader(c)
	exchange := func(text string) string {
		_, err := io.WriteString(c, text)
		require.NoError(t, err)
		response, err := http.ReadResponse(r, nil)
		require.NoError(t, err)
		answer, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return fmt.Sprint(response.StatusCode, " ", string(answer))
	}
	const header = "POST /publish?topic=news HTTP/1.1\r\nHost: %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
	require.Equal(t, "100 ", exchange(fmt.Sprintf(header, addr, len(body))))
	return func() string { return exchange(body) }
}

func TestProxyPassesOnTheHostForOriginChecks(t *testing.T) {
	eachProxy(t, func(t *testing.T, p proxy) {
		s := apptest.Start(t)
		addr := p.start(t, s.Addr)
		for origin, own := range map[string]bool{
			"http://" + addr: true, "http://127.0.0.1": false, "http://" + s.Addr: false, "http://other.example": false,
		} {
			upgrade, publish := http.StatusForbidden, "403 "
			if own {
				upgrade, publish = http.StatusSwitchingProtocols, "200 "
			}
			c, response, err := (&gorilla.Dialer{HandshakeTimeout: hang}).Dial("ws://"+addr+"/ws", http.Header{"Origin": {origin}})
			if err == nil {
				defer c.Close()
			}
			require.NotNil(t, response, err)
			assert.Equal(t, upgrade, response.StatusCode, origin)
			assert.Regexp(t, "^"+publish, ask(t, newHTTPClient(t), "POST", "http://"+addr+"/publish?topic=a", "", "Origin", origin), origin)
		}
	})
}

func TestProxyCarriesPublishes(t *testing.T) {
	const posts = 200
	eachProxy(t, func(t *testing.T, p proxy) {
		s := apptest.Start(t)
		addr := p.start(t, s.Addr)
		pub, poster := publisher{name: "p"}, newHTTPClient(t)
		for range posts {
			require.NoError(t, pub.post(poster, addr))
		}
		// Health checks come on connections of their own.
		assert.Less(t, metric(t, poster, s.Addr, "accepted_total"), posts/4, "connections are kept alive")
		assert.Equal(t, "200 0\n", ask(t, poster, "POST", "http://"+addr+"/publish?topic=a", strings.Repeat("x", maxBody)))
	})
}

func TestProxyChecksHealth(t *testing.T) {
	checked := make(chan string, 1)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() == "" { // not the test's own request
			select {
			case checked <- r.Method + " " + r.URL.Path:
			default:
			}
		}
		_, _ = io.WriteString(w, "ok\n") // the proxy may have left
	}))
	t.Cleanup(upstream.Close)
	haproxy.start(t, upstream.Listener.Addr().String())
	assert.Equal(t, "GET /healthz", receive(t, checked, "a health check"))
}
