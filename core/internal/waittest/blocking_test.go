//go:build unix

package waittest

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// A blockingCall is set up on a running executor so that it succeeds once on a
// goroutine. If a refusal had any effect, that call would fail or hang.
type blockingCall struct {
	name, await string
	setUp       func(t *testing.T, ex *core.Executor) (call func() error)
}

func errorOf[T any](_ T, err error) error { return err }

func listenLocal(t testing.TB) *netio.Listener {
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return ln
}

func netConns(t testing.TB, ex *core.Executor) (a, b net.Conn) {
	x, y := stream.Pair()
	a, b = stream.NetConn(ex, x), stream.NetConn(ex, y)
	t.Cleanup(func() { _, _ = a.Close(), b.Close() })
	return a, b
}

var blockingCalls = []blockingCall{
	{"JoinHandle.Wait", "the handle", func(_ *testing.T, ex *core.Executor) func() error {
		return func() error { return errorOf(core.Spawn(ex, core.Sleep(0)).Wait()) }
	}},
	{"Shared.Wait", "the Shared", func(*testing.T, *core.Executor) func() error {
		var s core.Shared[int]
		s.Complete(1, nil)
		return func() error { return errorOf(s.Wait()) }
	}},
	{"BlockOn", "the future", func(t *testing.T, _ *core.Executor) func() error {
		other := core.NewExecutor()
		t.Cleanup(func() { assert.NoError(t, other.Close()) })
		return func() error { return errorOf(future.BlockOn(t.Context(), other, core.Sleep(0))) }
	}},
	{"SendFuture.Wait", "the channel's Send", func(t *testing.T, _ *core.Executor) func() error {
		ch := tasksync.NewChan[int](1)
		return func() error { return ch.Send(1).Wait(t.Context()) }
	}},
	{"RecvFuture.Wait", "the channel's Recv", func(t *testing.T, _ *core.Executor) func() error {
		ch := tasksync.NewChan[int](1)
		require.NoError(t, ch.TrySend(1))
		return func() error { return errorOf(ch.Recv().Wait(t.Context())) }
	}},
	{"SubscriptionFuture.Wait", "the subscription's Recv", func(t *testing.T, _ *core.Executor) func() error {
		b := tasksync.NewBroadcast[int](1)
		s := b.Subscribe()
		require.NoError(t, b.Publish(1))
		return func() error { return errorOf(s.Recv().Wait(t.Context())) }
	}},
	{"AcquireFuture.Wait", "Lock", func(t *testing.T, _ *core.Executor) func() error {
		var mu tasksync.Mutex
		return func() error { return mu.Lock().Wait(t.Context()) }
	}},
	{"NotifiedFuture.Wait", "Notified", func(t *testing.T, _ *core.Executor) func() error {
		var n tasksync.Notify
		n.NotifyOne()
		return func() error { return n.Notified().Wait(t.Context()) }
	}},
	{"PublishFuture.Wait", "Publish", func(t *testing.T, _ *core.Executor) func() error {
		hub := pubsub.New[pubsub.Bytes](pubsub.Options{})
		return func() error { return errorOf(hub.Publish("news", pubsub.Bytes("x")).Wait(t.Context())) }
	}},
	{"NetConn's Read", "a Read", func(t *testing.T, ex *core.Executor) func() error {
		a, b := netConns(t, ex)
		require.NoError(t, errorOf(b.Write([]byte("x"))))
		return func() error { return errorOf(a.Read(make([]byte, 1))) }
	}},
	{"NetConn's Write", "a WriteAll", func(t *testing.T, ex *core.Executor) func() error {
		a, _ := netConns(t, ex)
		return func() error { return errorOf(a.Write([]byte("x"))) }
	}},
	{"NetConn's CloseWrite", "it through future.Blocking", func(t *testing.T, ex *core.Executor) func() error {
		a, _ := netConns(t, ex)
		return a.(interface{ CloseWrite() error }).CloseWrite
	}},
	{"NetListener's Accept", "the Accept", func(t *testing.T, ex *core.Executor) func() error {
		ln := stream.NetListener(ex, listenLocal(t))
		c, err := net.Dial("tcp", ln.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _, _ = c.Close(), ln.Close() })
		return func() error { return errorOf(ln.Accept()) }
	}},
	{"Server.Run", "it through future.Blocking", func(t *testing.T, _ *core.Executor) func() error {
		ended, end := context.WithCancel(t.Context())
		end()
		return func() error {
			ln := listenLocal(t)
			defer func() { assert.ErrorIs(t, ln.Close(), net.ErrClosed, "the server owns its listener") }()
			return server.Serve(ended, ln, pollerkit.NewPoll, func(*netio.Conn) void { return core.Sleep(0) })
		}
	}},
	{"Server.Adopt", "it through future.Blocking", func(t *testing.T, _ *core.Executor) func() error {
		s, stopped := server.New(pollerkit.NewPoll, server.WithWorkers(1)), make(chan error)
		go func() { stopped <- s.Run(t.Context()) }()
		t.Cleanup(func() { assert.NoError(t, <-stopped) })
		return func() error {
			r, w, err := netio.Pipe()
			if err != nil {
				return err
			}
			defer w.Close()
			return s.Adopt(t.Context(), r, func(*server.Worker, *netio.Conn) void { return core.Sleep(0) })
		}
	}},
}

// startExecutor returns an executor that runs until the test ends.
func startExecutor(t testing.TB) *core.Executor {
	ex, stopped := testkit.NewExecutor(t), make(chan error)
	go func() { stopped <- errorOf(core.BlockOn(ex, future.Never[core.Void]())) }()
	t.Cleanup(func() {
		assert.NoError(t, ex.Close())
		assert.ErrorIs(t, <-stopped, core.ErrClosed)
	})
	return ex
}

func nested(depth int, call func() error) error {
	if depth == 0 {
		return call()
	}
	return nested(depth-1, call)
}

func byHand(call func() error) void {
	return core.PollFunc[core.Void](func(*core.Context) (core.Void, error) { return core.Void{}, call() })
}

func asCoroutine(call func() error) void {
	return core.AsyncVoid(func(*core.Co) error { return call() })
}

// inCanceledDefer makes the call on a stack that another goroutine unwinds.
func inCanceledDefer(call func() error) void {
	return core.AsyncVoid(func(co *core.Co) (err error) {
		_ = core.Do(co, future.Timeout(0, core.AsyncVoid(func(co *core.Co) error {
			defer func() { err = call() }()
			return core.Do(co, future.Never[core.Void]())
		})))
		return err
	})
}

func TestBlockingCallFailsInATaskAndWorksOnAGoroutine(t *testing.T) {
	for _, c := range blockingCalls {
		t.Run(c.name, func(t *testing.T) {
			ex := startExecutor(t)
			call := c.setUp(t, ex)
			for _, style := range []func(func() error) void{byHand, asCoroutine, inCanceledDefer} {
				_, err := core.Spawn(ex, style(call)).Wait()
				require.ErrorIs(t, err, core.ErrInsideTask)
				assert.ErrorContains(t, err, c.name+" called inside a task")
				assert.ErrorContains(t, err, "await "+c.await)
			}
			assert.NoError(t, call())

			call = c.setUp(t, ex)
			_, err := core.Spawn(ex, future.Blocking(func(context.Context) (int, error) { return 0, call() })).Wait()
			assert.NoError(t, err)
		})
	}
}

func TestCheckBlockingAtEveryDepth(t *testing.T) {
	ex := startExecutor(t)
	for depth := range 200 {
		call := func() error { return nested(depth, func() error { return core.CheckBlocking("f", "g") }) }
		require.NoError(t, call())
		require.ErrorIs(t, errorOf(core.Spawn(ex, byHand(call)).Wait()), core.ErrInsideTask, depth)
		require.ErrorIs(t, errorOf(core.Spawn(ex, asCoroutine(call)).Wait()), core.ErrInsideTask, depth)
	}
}

func TestTryWaitInATask(t *testing.T) {
	run(t, func(co *core.Co) {
		h := core.Spawn(co.Context(), core.Async(func(*core.Co) (int, error) { return 7, io.EOF }))
		_, done, err := h.TryWait()
		assert.False(t, done)
		assert.NoError(t, err)
		assert.Same(t, io.EOF, core.Do(co, h))
		v, done, err := h.TryWait()
		assert.Equal(t, 7, v)
		assert.True(t, done)
		assert.Same(t, io.EOF, err)
	})
}

func TestAllocCheckBlocking(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(100, func() { _ = core.CheckBlocking("f", "g") }))
}

func BenchmarkChanWaitReady(b *testing.B) {
	ch, ctx := tasksync.NewChan[int](1), b.Context()
	for b.Loop() {
		if ch.TrySend(1) != nil || errorOf(ch.Recv().Wait(ctx)) != nil {
			b.Fatal("the value did not pass")
		}
	}
}

// A goroutine sends to a task and waits for its answer.
func BenchmarkChanWaitRoundTrip(b *testing.B) {
	there, back, ctx := tasksync.NewChan[int](1), tasksync.NewChan[int](1), b.Context()
	core.Spawn(startExecutor(b), core.AsyncVoid(func(co *core.Co) error {
		for core.Do(co, there.Recv()) == nil && back.TrySend(1) == nil {
		}
		return nil
	}))
	for b.Loop() {
		if there.Send(1).Wait(ctx) != nil || errorOf(back.Recv().Wait(ctx)) != nil {
			b.Fatal("the value did not pass")
		}
	}
}

// A NetConn sends a byte over loopback to a goroutine that echoes it.
func BenchmarkNetConnRoundTrip(b *testing.B) {
	ln := stream.NetListener(startExecutor(b), listenLocal(b))
	defer ln.Close()
	peer, err := net.Dial("tcp", ln.Addr().String())
	require.NoError(b, err)
	defer peer.Close()
	go func() { _, _ = io.Copy(struct{ io.Writer }{peer}, struct{ io.Reader }{peer}) }() // hidden from splice
	c, err := ln.Accept()
	require.NoError(b, err)
	defer c.Close()
	for p := make([]byte, 1); b.Loop(); {
		if errorOf(c.Write(p)) != nil || errorOf(c.Read(p)) != nil {
			b.Fatal("the byte did not pass")
		}
	}
}
