//go:build !race

package stream_test

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// A swappable Conn can let go of the one under it, so that only TLS is measured.
type swappable struct{ stream.Conn }

func TestAllocOfIdleCompactTLS(t *testing.T) {
	for _, reads := range []bool{true, false} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			client, server := compactConfigs(t)
			below, all, p := make([]swappable, 500), make([]*stream.TLSConn, 500), noise(40_000)
			for i := range all {
				a, b := stream.Pair()
				below[i].Conn = b
				c, s := shakeHands(t, co, a, &below[i], client, server)
				await(t, co, stream.New(s).WriteAll(p))
				if reads {
					await(t, co, stream.New(c).WriteAll(p))
					await(t, co, stream.New(s).ReadExactly(len(p)))
					await(t, co, core.Yield(co.Context()))
					_, err := s.PollRead(co.Context(), p)
					assert.Equal(t, core.ErrPending, err)
				}
				all[i], below[i].Conn = s, nil
			}
			await(t, co, core.Sleep(5*time.Second))
			with := liveBytes()
			clear(all)
			each := (with - liveBytes()) / len(all)
			t.Log(each, "bytes each")
			assert.LessOrEqual(t, each, 340)
			assert.Greater(t, each, 250, "nothing else holds on to a connection's keys")
			runtime.KeepAlive(all)
			runtime.KeepAlive(below)
			runtime.KeepAlive(p)
			runtime.KeepAlive(server)
		})
	}
}

func TestAllocOfCompactConfigThatStaysOnCryptoTLS(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, plain := configs(t)
		client.MaxVersion = tls.VersionTLS12
		plain.Certificates[0].OCSPStaple = noise(4000) // as long as a real chain
		each := func(server *tls.Config) int {
			all := make([]*stream.TLSConn, 100)
			for i := range all {
				_, all[i] = greet(t, co, client, server)
			}
			with := liveBytes()
			clear(all)
			defer runtime.KeepAlive(all)
			return (with - liveBytes()) / len(all)
		}
		assert.Less(t, each(stream.Compact(plain))-each(plain), 1000)
	})
}

// The client's records are made beforehand, since crypto/tls allocates.
func TestAllocNothingOnBusyCompactTLS(t *testing.T) {
	const runs = 100
	for _, p := range [][]byte{noise(64), noise(64 << 10)} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			a, b := stream.Pair()
			client, server := compactConfigs(t)
			sent, below := &tap{Conn: a}, &swappable{b}
			c, s := shakeHands(t, co, sent, below, client, server)
			*sent = tap{Conn: new(script)}
			await(t, co, stream.New(c).WriteAll(bytes.Repeat(p, runs+1)))
			below.Conn = &sink{stalled{input: string(sent.written)}}
			echo := stream.New(s)
			assert.Zero(t, testing.AllocsPerRun(runs, func() {
				got, err := core.Await(co, echo.ReadExactly(len(p)).Borrow())
				must(t, cmp.Or(err, core.Do(co, echo.WriteAll(got)), core.Do(co, echo.Flush())))
			}))
		})
	}
}

func TestAllocOfAHandshakeInLine(t *testing.T) {
	withLimit(t, 1, 1000, func(l *limited) {
		conns, all := make([]stalled, 1000), make([]*stream.Handshake, 1000)
		first, _ := l.stall(l.hello)
		settle(l.co)
		input := string(l.hello)
		before := liveBytes()
		for i := range all {
			conns[i].input = input
			all[i] = stream.TLSServer(&conns[i], l.server).WithLimiter(l.limiter)
			_, _ = all[i].Poll(l.co.Context())
			await(l.t, l.co, core.Yield(l.co.Context()))
		}
		assert.Equal(l.t, len(all), l.limiter.Stats().Waiting)
		assert.Less(l.t, (liveBytes()-before)/len(all), 700)
		for _, h := range all {
			h.Cancel()
		}
		assert.Error(l.t, core.Do(l.co, first))
	})
}
