package stream_test

import (
	"crypto/tls"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// A limited server takes clients under one limiter.
type limited struct {
	t              *testing.T
	co             *core.Co
	limiter        *stream.HandshakeLimiter
	client, server *tls.Config
	hello          []byte
}

type accepted = *core.JoinHandle[*stream.TLSConn]

func withLimit(t *testing.T, running, waiting int, body func(l *limited)) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		l := &limited{t: t, co: co, limiter: stream.NewHandshakeLimiter(running, waiting)}
		l.client, l.server = configs(t)
		l.client.CurvePreferences = []tls.CurveID{tls.X25519} // for speed
		a, b := stream.Pair()
		dialed := core.Spawn(co.Context(), stream.TLSClient(a, l.client))
		l.hello = await(t, co, stream.New(b).ReadAvailable())
		dialed.Abort()
		body(l)
		stats := l.limiter.Stats()
		assert.Zero(t, stats.Running+stats.Waiting)
	})
}

func (l *limited) accept(c stream.Conn) accepted {
	return core.Spawn(l.co.Context(), stream.TLSServer(c, l.server).WithLimiter(l.limiter))
}

// stall connects a client that sends p and no more.
func (l *limited) stall(p []byte) (accepted, *stream.Stream) {
	a, b := stream.Pair()
	peer := stream.New(a)
	await(l.t, l.co, peer.WriteAll(p))
	return l.accept(b), peer
}

// honest connects a client that takes so long to answer the server.
func (l *limited) honest(delay time.Duration) accepted {
	a, b := stream.Pair()
	config := l.client.Clone()
	config.VerifyConnection = func(tls.ConnectionState) error { time.Sleep(delay); return nil }
	spawn(l.co, func(co *core.Co) error { return core.Do(co, stream.TLSClient(a, config)) })
	return l.accept(b)
}

func TestHandshakeStartsWithAWholeHello(t *testing.T) {
	withLimit(t, 1, 1, func(l *limited) {
		var split []byte // a record for each byte
		for _, b := range l.hello[5:] {
			split = append(split, 22, 3, 1, 0, 1, b)
		}
		for _, hello := range [][]byte{l.hello, split} {
			h, peer := l.stall(nil)
			for i := range hello {
				assert.Zero(l.t, l.limiter.Stats().Running)
				await(l.t, l.co, peer.WriteAll(hello[i:i+1]))
				await(l.t, l.co, core.Sleep(time.Millisecond))
			}
			assert.Equal(l.t, []byte{22, 3, 3}, await(l.t, l.co, peer.ReadExactly(3)))
			must(l.t, peer.Close())
			assert.Error(l.t, core.Do(l.co, h))
		}
		for n, want := range map[int]error{0: io.EOF, 3: io.ErrUnexpectedEOF, 50: io.ErrUnexpectedEOF} {
			h, peer := l.stall(l.hello[:n])
			must(l.t, peer.Close())
			assert.Equal(l.t, want, core.Do(l.co, h))
		}
	})
}

func TestStormOfHonestClientsAllSucceed(t *testing.T) {
	withLimit(t, 20, 1000, func(l *limited) {
		dead, _ := l.stall(l.hello)
		settle(l.co)
		var storm []accepted
		for i := range 200 {
			storm = append(storm, l.honest(time.Duration(i%4)*400*time.Millisecond))
		}
		settle(l.co)
		assert.Equal(l.t, 20, l.limiter.Stats().Running)
		for _, h := range storm {
			await(l.t, l.co, h)
		}
		assert.ErrorIs(l.t, core.Do(l.co, dead), stream.ErrTooManyHandshakes)
		assert.Equal(l.t, stream.HandshakeStats{Evicted: 1, Stock: 200}, l.limiter.Stats())
	})
}

func TestSlowClientsGetThroughWithoutPressure(t *testing.T) {
	withLimit(t, 2, 2, func(l *limited) {
		for _, h := range []accepted{l.honest(9 * time.Second), l.honest(5 * time.Second)} {
			await(l.t, l.co, h)
		}
	})
}

func TestStalledHellosKeepNobodyOut(t *testing.T) {
	withLimit(t, 32, 1500, func(l *limited) {
		var stalled, honest []accepted
		for i := range 2100 { // as many whole hellos for each that runs as 5,600 at the default
			h, _ := l.stall(l.hello[:len(l.hello)*(i%3)/2])
			if stalled = append(stalled, h); i%500 == 100 {
				honest = append(honest, l.honest(100*time.Millisecond))
				settle(l.co)
			}
		}
		settle(l.co)
		for _, most := range []time.Duration{2500, 450, 450} {
			start := time.Now()
			await(l.t, l.co, l.honest(100*time.Millisecond))
			assert.Less(l.t, time.Since(start), most*time.Millisecond)
		}
		for _, h := range honest {
			await(l.t, l.co, h)
		}
		for _, h := range stalled {
			assert.Error(l.t, core.Do(l.co, h))
		}
	})
}

func TestLateHelloLinesUpAgain(t *testing.T) {
	withLimit(t, 1, 1, func(l *limited) {
		late, peer := l.stall(l.hello[:50])
		settle(l.co)
		next := l.honest(time.Second)
		settle(l.co)
		await(l.t, l.co, peer.WriteAll(l.hello[50:]))
		settle(l.co)
		assert.Equal(l.t, stream.HandshakeStats{Running: 1, Waiting: 1}, l.limiter.Stats())
		await(l.t, l.co, next)
		assert.Equal(l.t, []byte{22, 3, 3}, await(l.t, l.co, peer.ReadExactly(3)))
		assert.ErrorIs(l.t, core.Do(l.co, late), os.ErrDeadlineExceeded)
	})
}

func TestTricklingDoesNotKeepATurn(t *testing.T) {
	withLimit(t, 1, 1, func(l *limited) {
		h, peer := l.stall(append(l.hello, 23, 3, 3, 1, 0))
		settle(l.co)
		next := l.honest(0)
		for range 23 {
			_ = peer.TryWrite(l.co.Context(), []byte{0}) // the last ones fail
			await(l.t, l.co, core.Sleep(100*time.Millisecond))
		}
		assert.Equal(l.t, stream.HandshakeStats{Evicted: 1, Stock: 1}, l.limiter.Stats())
		assert.ErrorIs(l.t, core.Do(l.co, h), stream.ErrTooManyHandshakes)
		await(l.t, l.co, next)
	})
}

func TestLineOfHandshakesIsBoundedAndCanBeLeft(t *testing.T) {
	withLimit(t, 1, 3, func(l *limited) {
		start := time.Now()
		var all []accepted
		var peers []*stream.Stream
		for range 5 {
			h, peer := l.stall(l.hello)
			all, peers = append(all, h), append(peers, peer)
			settle(l.co)
		}
		assert.Equal(l.t, stream.ErrTooManyHandshakes, core.Do(l.co, all[1]))
		assert.Equal(l.t, io.EOF, core.Do(l.co, peers[1].ReadAvailable()))
		assert.Equal(l.t, stream.HandshakeStats{Running: 1, Waiting: 3, Refused: 1}, l.limiter.Stats())

		await(l.t, l.co, peers[3].Shutdown())
		all[0].Abort()
		all[4].Abort() // just as its turn comes
		assert.Equal(l.t, io.EOF, core.Do(l.co, all[3]))
		assert.Equal(l.t, io.EOF, core.Do(l.co, peers[3].ReadAvailable()), "a client that has left gets no answer")
		await(l.t, l.co, peers[2].ReadAvailable())
		assert.Less(l.t, time.Since(start), 100*time.Millisecond)
		assert.ErrorIs(l.t, core.Do(l.co, all[2]), os.ErrDeadlineExceeded)
	})
}
