package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
)

func TestMain(m *testing.M) { apptest.Main(m, main) }

func connect(t *testing.T, addr string, config *tls.Config) *redis.Client {
	c := redis.NewClient(&redis.Options{Addr: addr, TLSConfig: config, ReadTimeout: time.Minute, MaxRetries: -1})
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func gives[T any](t *testing.T, want T, cmd interface{ Result() (T, error) }) {
	t.Helper()
	got, err := cmd.Result()
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestCommands(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		ctx, c := t.Context(), connect(t, s.Addr, nil)
		gives(t, "PONG", c.Ping(ctx))
		gives(t, "a\r\nb", c.Echo(ctx, "a\r\nb"))
		assert.Equal(t, redis.Nil, c.Get(ctx, "k").Err())
		gives(t, -2, c.TTL(ctx, "k"))
		gives(t, false, c.Expire(ctx, "k", time.Hour))

		gives(t, "OK", c.Set(ctx, "k", 41, time.Hour))
		gives(t, 42, c.Incr(ctx, "k"))
		assert.InDelta(t, time.Hour, c.TTL(ctx, "k").Val(), float64(time.Minute))
		gives(t, "OK", c.Set(ctx, "k", "", 0))
		gives(t, "", c.Get(ctx, "k"))
		gives(t, -1, c.TTL(ctx, "k"))
		assert.ErrorContains(t, c.Incr(ctx, "k").Err(), "not an integer")
		gives(t, 1, c.Del(ctx, "k", "k", "other"))

		gives(t, 1, c.Incr(ctx, "n"))
		gives(t, true, c.Expire(ctx, "n", -time.Second))
		gives(t, "OK", c.Set(ctx, "brief", "v", 20*time.Millisecond))
		time.Sleep(30 * time.Millisecond)
		gives(t, 0, c.Del(ctx, "n", "brief"))
		assert.ErrorContains(t, c.HGet(ctx, "h", "f").Err(), `unknown command "hget"`)
		assert.Empty(t, apptest.Complaints(s))
	})
}

func TestWorkersShareOneKeyspace(t *testing.T) {
	s := apptest.Start(t, "-workers", "3")
	ctx, c := t.Context(), connect(t, s.Addr, nil)
	var clients errgroup.Group
	for range 6 {
		pipe := connect(t, s.Addr, nil).Pipeline()
		for range 1000 {
			pipe.Incr(ctx, "n")
		}
		clients.Go(func() error { _, err := pipe.Exec(ctx); return err })
	}
	require.NoError(t, clients.Wait())
	gives(t, "6000", c.Get(ctx, "n"))
}

func TestLargePipelineIsAnsweredAndAnEndlessOneIsCutOff(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ctx, pipe, value := t.Context(), connect(t, s.Addr, nil).Pipeline(), strings.Repeat("v", 1<<10)
	for range 20_000 {
		pipe.Set(ctx, "k", value, 0)
		pipe.Get(ctx, "k")
	}
	_, err := pipe.Exec(ctx)
	require.NoError(t, err)

	deaf, err := net.Dial("tcp", s.Addr)
	require.NoError(t, err)
	defer deaf.Close()
	_, err = io.WriteString(deaf, strings.Repeat("get k\n", 100_000))
	require.NoError(t, err)
	assert.Eventually(t, func() bool { return strings.Contains(s.Stderr(), "64 MB behind") }, time.Minute, 50*time.Millisecond)
}

// secure returns the flags for TLS, and a client's configuration that trusts them.
func secure(t *testing.T) (flags []string, client *tls.Config) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	cert := donor.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "kv.pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	require.NoError(t, os.WriteFile(file, text, 0o600))
	return []string{"-cert", file, "-key", file}, donor.Client().Transport.(*http.Transport).TLSClientConfig
}

func TestLargestValue(t *testing.T) {
	flags, config := secure(t)
	value := strings.Repeat("0123456789abcde\n", maxValue/16)
	for _, c := range []*redis.Client{
		connect(t, apptest.Start(t).Addr, nil),
		connect(t, apptest.Start(t, flags...).Addr, config),
		connect(t, apptest.Start(t, append(flags, "-stock-tls")...).Addr, config),
	} {
		ctx := t.Context()
		gives(t, "OK", c.Set(ctx, "k", value, 0))
		assert.ErrorContains(t, c.Set(ctx, "k", value+"x", 0).Err(), "16777216", "the refusal survives the unread value")
		assert.True(t, value == connect(t, c.Options().Addr, c.Options().TLSConfig).Get(ctx, "k").Val())
	}
}

func TestPublishReachesEveryWorkerInOrder(t *testing.T) {
	s := apptest.Start(t, "-workers", "3")
	ctx, c := t.Context(), connect(t, s.Addr, nil)
	var subscribers []*redis.PubSub
	for range 6 {
		sub := c.Subscribe(ctx, "news", "news")
		defer sub.Close()
		for range 2 {
			got, err := sub.Receive(ctx)
			require.NoError(t, err)
			assert.Equal(t, &redis.Subscription{Kind: "subscribe", Channel: "news", Count: 1}, got)
		}
		subscribers = append(subscribers, sub)
	}
	gives(t, 0, c.Publish(ctx, "sport", "unheard"))
	pipe := c.Pipeline()
	for i := range 500 {
		pipe.Publish(ctx, "news", i)
	}
	replies, err := pipe.Exec(ctx)
	require.NoError(t, err)
	gives(t, 6, replies[499].(*redis.IntCmd))
	for _, sub := range subscribers {
		for i := range 500 {
			m, err := sub.ReceiveMessage(ctx)
			require.NoError(t, err)
			assert.Equal(t, fmt.Sprint(i), m.Payload)
		}
		require.NoError(t, sub.Close())
	}
	assert.Eventually(t, func() bool { return c.Publish(ctx, "news", "").Val() == 0 }, 20*time.Second, 10*time.Millisecond)
}

func TestSubscriberThatStopsReadingIsDropped(t *testing.T) {
	s := apptest.Start(t, "-workers", "1")
	ctx, c := t.Context(), connect(t, s.Addr, nil)
	reader, laggard := c.Subscribe(ctx, "news"), c.Subscribe(ctx, "news")
	for _, sub := range []*redis.PubSub{reader, laggard} {
		defer sub.Close()
		_, err := sub.Receive(ctx)
		require.NoError(t, err)
	}
	payload := strings.Repeat("x", 1<<20)
	for sent, receivers := 0, int64(2); receivers == 2; sent += len(payload) {
		require.Less(t, sent, 3*maxBacklog)
		receivers = c.Publish(ctx, "news", payload).Val()
		_, err := reader.ReceiveMessage(ctx)
		require.NoError(t, err)
	}
	gives(t, 1, c.Publish(ctx, "news", "still here"))
	assert.Eventually(t, func() bool { return strings.Contains(s.Stderr(), "output was lost") }, 20*time.Second, 10*time.Millisecond)
}

func TestTypedCommands(t *testing.T) {
	s := apptest.Start(t)
	for typed, want := range map[string]string{
		"ping\n\r\n  PING  hi \r\n":                                               "+PONG\r\n$2\r\nhi\r\n",
		"SET 'a b' \"x\\ty\\xff\"\nget \"a b\"\n":                                 "+OK\r\n$4\r\nx\ty\xff\r\n",
		"set k v ex 0\nset k v ex\nset k v px soon\n":                             "-ERR invalid expire time\r\n-ERR syntax error\r\n-ERR value is not an integer or out of range\r\n",
		"set far v ex 9999999999\nexpire far 9223372036854775807\nget far\nget\n": "+OK\r\n:1\r\n$1\r\nv\r\n-ERR wrong number of arguments for 'get' command\r\n",
		"set m 9223372036854775807\nincr m\n":                                     "+OK\r\n-ERR increment would overflow\r\n",
		"*1\r\n$6\r\na\r\n+OK\r\n":                                                "-ERR unknown command \"a\\r\\n+OK\"\r\n",
		"echo \"open\nping\n":                                                     "-ERR protocol error: unbalanced quotes\r\n",
		"*1\r\n$4294967296\r\n":                                                   "-ERR protocol error: the limit after '$' is 16777216\r\n",
		strings.Repeat("x", 1<<20):                                                "-ERR protocol error: the limit for an inline command is 65536 bytes\r\n",
		"set z 007\nincr z\n*-1\r\n*0\r\n":                                        "+OK\r\n-ERR value is not an integer or out of range\r\n",
		"subscribe c\nping\nget k\n": "*3\r\n$9\r\nsubscribe\r\n$1\r\nc\r\n:1\r\n*2\r\n$4\r\npong\r\n$0\r\n\r\n" +
			"-ERR can't execute 'get': a subscriber may only SUBSCRIBE and PING\r\n",
	} {
		c, err := net.Dial("tcp", s.Addr)
		require.NoError(t, err)
		defer c.Close()
		_, err = io.WriteString(c, typed)
		require.NoError(t, err)
		require.NoError(t, c.(*net.TCPConn).CloseWrite())
		got, err := io.ReadAll(c)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestExpiredKeyIsFreedUnasked(t *testing.T) {
	k := keyspace{entries: map[string]*entry{}}
	k.Lock()
	k.expire([]byte("k"), k.set([]byte("k"), []byte("v")), time.Millisecond)
	k.Unlock()
	assert.Eventually(t, func() bool {
		k.Lock()
		defer k.Unlock()
		return len(k.entries) == 0
	}, 20*time.Second, time.Millisecond)
}
