package server_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type handler = func(*netio.Conn) core.Future[core.Void]

// A rig is a running server.
type rig struct {
	t      *testing.T
	ln     *netio.Listener
	server *server.Server
	stop   context.CancelFunc
	result core.Shared[core.Void]
	log    testkit.Log
}

func start(t *testing.T, setup func(*server.Worker) handler, options ...server.Option) *rig {
	return startServer(t, func(s *server.Server, ln *netio.Listener) { server.HandleWorkers(s, ln, setup) }, options...)
}

func listen(t *testing.T) *netio.Listener {
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return ln
}

func startServer(t *testing.T, configure func(*server.Server, *netio.Listener), options ...server.Option) *rig {
	testkit.NoLeaks(t)
	ctx, stop := context.WithCancel(t.Context())
	r := &rig{t: t, ln: listen(t), stop: stop}
	r.server = server.New(pollerkit.NewPoll, append([]server.Option{server.WithWorkers(2), server.WithLogger(r.log.Logger())}, options...)...)
	configure(r.server, r.ln)
	go func() { r.result.Complete(core.Void{}, r.server.Run(ctx)) }()
	t.Cleanup(func() { _ = r.wait() })
	return r
}

func (r *rig) wait() error {
	_, err := r.result.Wait()
	return err
}

func (r *rig) dial() net.Conn { return r.dialTo(r.ln) }

func (r *rig) dialTo(ln *netio.Listener) net.Conn {
	c, err := net.Dial("tcp", ln.Addr().String())
	require.NoError(r.t, err)
	require.NoError(r.t, c.SetDeadline(time.Now().Add(20*time.Second)))
	r.t.Cleanup(func() { _ = c.Close() })
	return c
}

func (r *rig) readByte(c net.Conn) byte {
	b := []byte{0}
	_, err := c.Read(b)
	require.NoError(r.t, err)
	return b[0]
}

func (r *rig) rest(c net.Conn) string {
	all, err := io.ReadAll(c)
	require.NoError(r.t, err)
	return string(all)
}

// greeting sends the worker's index, then calls rest.
func greeting(rest func(co *core.Co, w *server.Worker, c *netio.Conn) error) func(*server.Worker) handler {
	return func(w *server.Worker) handler {
		return func(c *netio.Conn) core.Future[core.Void] {
			return core.AsyncVoid(func(co *core.Co) error {
				if co.Context().Executor() != w.Executor() {
					return errors.New("on another executor")
				}
				if err := core.Do(co, c.WriteAll([]byte{byte(w.Index())})); err != nil {
					return err
				}
				return rest(co, w, c)
			})
		}
	}
}

var untilInput = greeting(func(co *core.Co, _ *server.Worker, c *netio.Conn) error {
	return core.Do(co, c.Read(make([]byte, 1)))
})

func TestConnectionsAreSpreadEvenly(t *testing.T) {
	r := start(t, untilInput, server.WithWorkers(3))
	var on [3][]*net.TCPConn
	connect := func(n int) {
		for range n {
			c := r.dial()
			i := r.readByte(c)
			on[i] = append(on[i], c.(*net.TCPConn))
		}
		assert.Equal(t, [3]int{4, 4, 4}, [3]int{len(on[0]), len(on[1]), len(on[2])})
	}
	connect(12)
	for _, c := range on[1] {
		require.NoError(t, c.CloseWrite())
		r.rest(c)
	}
	on[1] = nil
	connect(4)
	assert.Zero(t, r.log.Count("handler failed"), "the end of a stream is not news")
}

func TestConnectionIsClosedHoweverItsHandlerEnds(t *testing.T) {
	async := func(body func() error) handler {
		return func(*netio.Conn) core.Future[core.Void] {
			return core.AsyncVoid(func(*core.Co) error { return body() })
		}
	}
	for logs, handle := range map[string]handler{
		"":               async(func() error { return nil }),
		"it went wrong":  async(func() error { return errors.New("it went wrong") }),
		"missing":        async(func() error { _, err := os.Stat("missing"); return err }),
		"nil pointer":    func(*netio.Conn) core.Future[core.Void] { return (*core.Coroutine[core.Void])(nil) },
		"in the body":    async(func() error { panic("in the body") }),
		"in making it":   func(*netio.Conn) core.Future[core.Void] { panic("in making it") },
		"runtime.Goexit": async(func() error { runtime.Goexit(); return nil }),
	} {
		t.Run(logs, func(t *testing.T) {
			r := start(t, func(*server.Worker) handler { return handle }, server.WithMaxConns(1))
			for range 3 {
				assert.Empty(t, r.rest(r.dial()))
			}
			r.stop()
			require.NoError(t, r.wait())
			assert.Positive(t, r.log.Count(logs))
		})
	}
}

func TestCapHoldsConnectionsBack(t *testing.T) {
	r := start(t, untilInput, server.WithMaxConns(2))
	first, second, third := r.dial(), r.dial(), r.dial()
	r.readByte(first)
	r.readByte(second)
	require.NoError(t, third.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err := third.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	require.NoError(t, first.Close())
	require.NoError(t, third.SetReadDeadline(time.Now().Add(20*time.Second)))
	r.readByte(third)
}

func TestCapCountsConnectionsThatLinger(t *testing.T) {
	r := start(t, func(*server.Worker) handler {
		return func(c *netio.Conn) core.Future[core.Void] {
			return core.AsyncVoid(func(co *core.Co) error { return core.Do(co, stream.New(c).WriteAll([]byte("bye"))) })
		}
	}, server.WithMaxConns(1))
	first, second := r.dial(), r.dial()
	assert.Equal(t, "bye", r.rest(first))
	require.NoError(t, second.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err := second.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	require.NoError(t, errors.Join(first.Close(), second.SetReadDeadline(time.Now().Add(20*time.Second))))
	assert.Equal(t, "bye", r.rest(second))
}

func TestGracefulStop(t *testing.T) {
	const grace = time.Second
	cancelled := make(chan time.Time, 1)
	r := start(t, greeting(func(co *core.Co, w *server.Worker, c *netio.Conn) error {
		if w.Index() == 1 {
			defer func() { cancelled <- time.Now() }()
			return core.Do(co, core.Sleep(time.Hour))
		}
		return errors.Join(core.Do(co, w.Stopping()), core.Do(co, core.Sleep(10*time.Millisecond)), core.Do(co, c.WriteAll([]byte("bye"))))
	}), server.WithGrace(grace))
	polite, stubborn := r.dial(), r.dial()
	r.readByte(polite)
	r.readByte(stubborn)

	stopped := time.Now()
	r.stop()
	assert.Equal(t, "bye", r.rest(polite))
	_, err := net.Dial("tcp", r.ln.Addr().String())
	assert.ErrorIs(t, sock.PortableNet(err), syscall.ECONNREFUSED)
	assert.Empty(t, r.rest(stubborn))
	require.NoError(t, r.wait())
	assert.GreaterOrEqual(t, (<-cancelled).Sub(stopped), grace)
}

func TestStopDoesNotWaitOutTheGracePeriod(t *testing.T) {
	r := start(t, untilInput, server.WithGrace(time.Hour))
	c := r.dial()
	r.readByte(c)
	r.stop()
	require.NoError(t, c.Close())
	require.NoError(t, r.wait())
}

func TestWorkersStopTogether(t *testing.T) {
	var workers []*server.Worker
	answered := new(core.Shared[core.Void])
	r := start(t, func(w *server.Worker) handler {
		if workers = append(workers, w); w.Index() == 1 {
			core.Spawn(w.Executor(), core.AsyncVoid(func(co *core.Co) error {
				err := errors.Join(core.Do(co, w.Stopping()), core.Do(co, core.Sleep(20*time.Millisecond)))
				answered.Complete(core.Await(co, core.Spawn(workers[0].Executor(), core.Sleep(time.Millisecond))))
				return err
			}))
		}
		return nil
	}, server.WithGrace(time.Hour))
	r.stop()
	require.NoError(t, r.wait())
	_, err := answered.Wait()
	assert.NoError(t, err)
}

func TestFailuresAreReturned(t *testing.T) {
	r := start(t, untilInput)
	require.NoError(t, r.ln.Close())
	assert.ErrorIs(t, r.wait(), net.ErrClosed)

	assert.ErrorIs(t, start(t, func(w *server.Worker) handler { _ = w.Executor().Close(); return nil }).wait(), core.ErrClosed)
	assert.ErrorContains(t, start(t, untilInput, server.WithWorkers(-1)).wait(), "negative")
	assert.ErrorContains(t, start(t, func(*server.Worker) handler { panic("no table") }).wait(), "no table")

	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	err = server.Serve(t.Context(), ln, func() (core.Poller, error) { return nil, errors.ErrUnsupported }, handler(nil))
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorIs(t, ln.Close(), net.ErrClosed)
}

func TestAnotherWorkersConnectionIsWrittenThroughItsExecutor(t *testing.T) {
	var owner core.Shared[*server.Worker]
	var conn core.Shared[*netio.Conn]
	r := start(t, func(w *server.Worker) handler {
		return func(c *netio.Conn) core.Future[core.Void] {
			owner.Complete(w, nil)
			conn.Complete(c, nil)
			return w.Stopping() // it never touches c
		}
	})
	client := r.dial()
	w, _ := owner.Wait()
	c, _ := conn.Wait()
	testkit.Run(t, func(co *core.Co) {
		assert.ErrorIs(t, core.Do(co, c.WriteAll([]byte("wrong"))), core.ErrWrongExecutor)
	})
	_, err := core.Spawn(w.Executor(), c.WriteAll([]byte("news"))).Wait()
	require.NoError(t, err)
	r.stop()
	assert.Equal(t, "news", r.rest(client))
}
