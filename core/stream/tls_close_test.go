package stream_test

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"reflect"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

type configMaker func(testing.TB) (client, server *tls.Config)

func onBothRecordLayers(t *testing.T, test func(*testing.T, configMaker)) {
	t.Run("stock", func(t *testing.T) { test(t, configs) })
	t.Run("compact", func(t *testing.T) { test(t, compactConfigs) })
}

// A strictEnd takes the end of the stream for an error, so that only close_notify
// gives the TLS over it an io.EOF.
type strictEnd struct{ stream.Conn }

func (c strictEnd) PollRead(cx *core.Context, p []byte) (int, error) {
	n, err := c.Conn.PollRead(cx, p)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// elsewhere is a future for a call on a goroutine of its own.
func elsewhere(f func() error) *core.Shared[core.Void] {
	done := new(core.Shared[core.Void])
	go func() { done.Complete(core.Void{}, f()) }()
	return done
}

func socketPair(t *testing.T) (a, b stream.Conn) {
	c, peer := tcpPair(t)
	adopted, err := netio.AdoptConn(peer)
	must(t, err)
	return adopted, c
}

// eachTransport runs test on a TLS server over each kind of Conn, and its client.
func eachTransport(t *testing.T, rounds int, test func(t *testing.T, co *core.Co, c, s *stream.TLSConn)) {
	memory := func(*testing.T) (a, b stream.Conn) { return stream.Pair() }
	onBothRecordLayers(t, func(t *testing.T, configs configMaker) {
		client, server := configs(t)
		for name, pair := range map[string]func(*testing.T) (a, b stream.Conn){"socket": socketPair, "pair": memory} {
			for _, over := range []string{"", " under a Stream", " under TLS"} {
				t.Run(name+over, func(t *testing.T) {
					for range rounds {
						a, b := pair(t)
						testkit.Run(t, func(co *core.Co) {
							switch over {
							case " under a Stream":
								b = stream.New(b)
							case " under TLS":
								a, b = shakeHands(t, co, a, b, client, server)
							}
							c, s := shakeHands(t, co, strictEnd{a}, b, client, server)
							defer c.Close()
							test(t, co, c, s)
						})
					}
				})
			}
		}
	})
}

func TestTLSEndsFromAGoroutineWhileTasksReadAndWrite(t *testing.T) {
	round := 0
	eachTransport(t, 8, func(t *testing.T, co *core.Co, c, s *stream.TLSConn) {
		round++
		message, accepted := noise([]int{10, 3000, 40_000}[round%3]), 0
		got, read := core.Spawn(co.Context(), readAll(c)), core.Spawn(co.Context(), readAll(s))
		ended := elsewhere(func() error {
			var all sync.WaitGroup
			defer all.Wait()
			for range round % 4 * 100 {
				runtime.Gosched()
			}
			all.Go(func() { assert.True(t, s.ConnectionState().HandshakeComplete) })
			if round%2 == 0 {
				all.Go(func() { _ = s.CloseWrite() }) // it may come second
			}
			return s.Close()
		})
		for out := stream.New(s); core.Do(co, out.WriteAll(message)) == nil; accepted++ {
			await(t, co, core.Yield(co.Context()))
		}
		await(t, co, ended)
		assert.ErrorIs(t, core.Do(co, read), net.ErrClosed)
		assert.True(t, bytes.Equal(bytes.Repeat(message, accepted), await(t, co, got)))
	})
}

// Nothing orders the closer with the busy executor, so the race detector sees any
// state that they share.
func TestTLSCloseFromAnotherExecutorLeavesItsOwnAlone(t *testing.T) {
	eachTransport(t, 1, func(t *testing.T, co *core.Co, c, s *stream.TLSConn) {
		closed := elsewhere(func() (err error) {
			inTask(t, func(*core.Co) { err = s.Close() })
			return err
		})
		for _, err := closed.Poll(co.Context()); err == core.ErrPending; _, err = closed.Poll(co.Context()) {
			co.Context().SpendBytes(1)
			await(t, co, core.Yield(co.Context()))
		}
		await(t, co, closed)
		assert.Empty(t, await(t, co, readAll(c)))
	})
}

func TestTLSCloseFromAGoroutineWakesThoseWhoWait(t *testing.T) {
	p := make([]byte, 32<<20)
	eachTransport(t, 1, func(t *testing.T, co *core.Co, _, s *stream.TLSConn) {
		read, write := core.Spawn(co.Context(), readAll(s)), core.Spawn(co.Context(), stream.New(s).WriteAll(p))
		for s.Unsent().Queued == 0 {
			settle(co)
		}
		await(t, co, elsewhere(s.Close))
		assert.ErrorIs(t, core.Do(co, read), net.ErrClosed)
		assert.ErrorIs(t, core.Do(co, write), net.ErrClosed)
	})
}

func TestTLSWriteThatHasBegunEndsBeforeAGoroutinesClose(t *testing.T) {
	eachTransport(t, 1, func(t *testing.T, co *core.Co, c, s *stream.TLSConn) {
		cx := co.Context()
		must(t, s.BeginWrite(cx, netio.Wait))
		must(t, output.Write(cx, s, []byte("head")))
		var closer sync.WaitGroup // an await would end the poll
		closer.Go(func() { assert.NoError(t, s.Close()) })
		closer.Wait()
		assert.ErrorIs(t, s.Close(), net.ErrClosed)
		_, err := s.PollRead(cx, make([]byte, 1))
		assert.ErrorIs(t, err, net.ErrClosed)
		must(t, output.WriteAndEnd(cx, s, nil, []byte("body")))
		assert.Equal(t, "headbody", string(await(t, co, readAll(c))))
	})
}

func TestTLSSendsCloseNotifyAfterAReadFromTheWrongExecutor(t *testing.T) {
	a, b := socketPair(t)
	client, server := configs(t)
	testkit.Run(t, func(co *core.Co) {
		c, s := shakeHands(t, co, strictEnd{a}, b, client, server)
		defer c.Close()
		await(t, co, elsewhere(func() error {
			inTask(t, func(co *core.Co) { assert.ErrorIs(t, core.Do(co, readAll(s)), core.ErrWrongExecutor) })
			return s.Close()
		}))
		assert.Empty(t, await(t, co, readAll(c)))
	})
}

// A mine panics in every read and write, once it is armed.
type mine struct {
	stream.Conn
	armed bool
}

func (m *mine) PollRead(cx *core.Context, p []byte) (int, error) {
	if m.armed {
		panic("read")
	}
	return m.Conn.PollRead(cx, p)
}

func (m *mine) PollWrite(cx *core.Context, p []byte) (int, error) {
	if m.armed {
		panic("write")
	}
	return m.Conn.PollWrite(cx, p)
}

func TestTLSClosesAfterPanicsUnderneath(t *testing.T) {
	onBothRecordLayers(t, func(t *testing.T, configs configMaker) {
		inBubble(t, func(t *testing.T, co *core.Co) {
			a, b := stream.Pair()
			client, server := configs(t)
			below := &mine{Conn: b}
			_, s := shakeHands(t, co, a, below, client, server)
			below.armed = true
			assert.Panics(t, func() { _, _ = s.PollRead(co.Context(), make([]byte, 1)) })
			assert.Panics(t, func() { _, _ = s.PollWrite(co.Context(), make([]byte, 1)) })
			assert.Panics(t, func() { _ = s.Close() })
			assert.ErrorIs(t, s.Close(), net.ErrClosed)
			await(t, co, readAll(a))
		})
	})
}

func TestTLSConnFitsItsSizeClass(t *testing.T) {
	assert.LessOrEqual(t, reflect.TypeFor[stream.TLSConn]().Size(), uintptr(128))
}
