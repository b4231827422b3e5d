//go:build unix

package waittest

import (
	"context"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

type void = core.Future[core.Void]

// A resource is something that many futures can wait for.
type resource struct {
	wait  func() void // makes a new future
	serve func()      // lets at least one wait finish, now or soon
}

// erased is f without its value.
type erased[T any, F core.Future[T]] struct{ f F }

func (e erased[T, F]) Poll(cx *core.Context) (core.Void, error) {
	_, err := e.f.Poll(cx)
	return core.Void{}, err
}

func (e erased[T, F]) Cancel() { core.Cancel(e.f) }

func of[T any, F core.Future[T]](wait func() F, serve func()) resource {
	return resource{func() void { return erased[T, F]{wait()} }, serve}
}

var must = require.NoError

func listen(t *testing.T) (*netio.Listener, func() net.Conn) {
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	return ln, func() net.Conn {
		c, err := net.Dial("tcp", ln.Addr().String())
		must(t, err)
		t.Cleanup(func() { _ = c.Close() })
		return c
	}
}

// socket returns a connection, and a function that sends it a line.
func socket(t *testing.T, co *core.Co) (*netio.Conn, func()) {
	ln, dial := listen(t)
	peer := dial()
	c, err := core.Await(co, ln.Accept())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c, func() {
		_, err := peer.Write([]byte("\n"))
		must(t, err)
	}
}

// full returns a pipe with queued output, and a function that empties it.
func full(t *testing.T, co *core.Co) (*netio.Conn, func()) {
	r, w, err := netio.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = r.Close(), w.Abort() })
	const size = 256 << 10
	must(t, w.TryWrite(co.Context(), make([]byte, size)))
	ex := co.Context().Executor()
	return w, func() { core.Spawn(ex, stream.New(r).ReadExactly(size)) }
}

var table = map[string]func(t *testing.T, co *core.Co) resource{
	"Timer": func(*testing.T, *core.Co) resource {
		timer := core.Sleep(time.Hour)
		return of(func() *core.Timer { return timer }, func() { timer.Reset(0) })
	},
	"Shared": func(*testing.T, *core.Co) resource {
		s := new(core.Shared[int])
		return of(func() *core.Shared[int] { return s }, func() { s.Complete(1, nil) })
	},
	"JoinHandle": func(_ *testing.T, co *core.Co) resource {
		s := new(core.Shared[int])
		h := core.Spawn(co.Context(), s)
		return of(func() *core.JoinHandle[int] { return h }, func() { s.Complete(1, nil) })
	},
	"Group.Next": func(_ *testing.T, co *core.Co) resource {
		g, s := new(future.Group[int]), new(core.Shared[int])
		g.Spawn(co.Context(), s)
		return of(g.Next, func() { s.Complete(1, nil) })
	},
	"Done": func(t *testing.T, _ *core.Co) resource {
		ctx, cancel := context.WithCancel(t.Context())
		return of(func() void { return future.Done(ctx) }, cancel)
	},
	"Receiver": func(*testing.T, *core.Co) resource {
		ch := make(chan int, 1)
		return of(future.NewReceiver(ch).Recv, func() { ch <- 1 })
	},
	"Chan.Recv": func(t *testing.T, _ *core.Co) resource {
		ch := tasksync.NewChan[int](1)
		return of(ch.Recv, func() { must(t, ch.TrySend(1)) })
	},
	"Chan.Send": func(t *testing.T, _ *core.Co) resource {
		ch := tasksync.NewChan[int](1)
		must(t, ch.TrySend(0))
		return of(func() tasksync.SendFuture[int] { return ch.Send(1) }, func() { _, _ = ch.TryRecv() })
	},
	"Subscription": func(t *testing.T, _ *core.Co) resource {
		b := tasksync.NewBroadcast[int](1)
		return of(b.Subscribe().Recv, func() { must(t, b.Publish(1)) })
	},
	"Mutex": func(t *testing.T, _ *core.Co) resource {
		mu := new(tasksync.Mutex)
		require.True(t, mu.TryLock())
		return of(mu.Lock, mu.Unlock)
	},
	"Semaphore": func(t *testing.T, _ *core.Co) resource {
		s := tasksync.NewSemaphore(3)
		require.True(t, s.TryAcquire(3))
		return of(func() tasksync.AcquireFuture { return s.Acquire(2) }, func() { s.Release(2) })
	},
	"Notify": func(*testing.T, *core.Co) resource {
		n := new(tasksync.Notify)
		return of(n.Notified, n.NotifyOne)
	},
	"Accept": func(t *testing.T, _ *core.Co) resource {
		ln, dial := listen(t)
		return of(ln.Accept, func() { dial() })
	},
	"Read": func(t *testing.T, co *core.Co) resource {
		c, send := socket(t, co)
		return of(func() netio.ReadFuture { return c.Read(make([]byte, 1)) }, send)
	},
	"Borrow": func(t *testing.T, co *core.Co) resource {
		c, send := socket(t, co)
		return of(c.Borrow, send)
	},
	"Readable": func(t *testing.T, co *core.Co) resource {
		c, send := socket(t, co)
		return of(c.Readable, send)
	},
	"ReadLine": func(t *testing.T, co *core.Co) resource {
		c, send := socket(t, co)
		return of(stream.New(c).ReadLine, send)
	},
	"WriteAll": func(t *testing.T, co *core.Co) resource {
		c, drain := full(t, co)
		return of(func() netio.WriteAllFuture { return c.WriteAll([]byte("x")) }, drain)
	},
	"Stream.WriteAll": func(t *testing.T, co *core.Co) resource {
		c, drain := full(t, co)
		s := stream.New(c)
		return of(func() stream.WriteAllFuture { return s.WriteAll([]byte("x")) }, drain)
	},
	"Flush": func(t *testing.T, co *core.Co) resource {
		c, drain := full(t, co)
		return of(c.Flush, drain)
	},
	"UDP Recv": func(t *testing.T, _ *core.Co) resource {
		c, err := netio.ListenUDP("udp", "127.0.0.1:0")
		must(t, err)
		peer, err := net.Dial("udp", c.LocalAddr().String())
		must(t, err)
		t.Cleanup(func() { _, _ = c.Close(), peer.Close() })
		return of(func() core.Future[netio.Message[netip.AddrPort]] { return c.Recv(nil) }, func() { _, _ = peer.Write([]byte("x")) })
	},
}
