package netio_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/internal/testkit"
)

const tooMuch = 16 << 20 // for the kernel's buffers

// drain reads peer to its end on a goroutine.
func drain(peer net.Conn) *core.Shared[[]byte] {
	all := new(core.Shared[[]byte])
	go func() { all.Complete(io.ReadAll(peer)) }()
	return all
}

func TestConcurrentWritesDoNotMix(t *testing.T) {
	testkit.NoLeaks(t)
	c, peer := pair(t)
	a, b := noise(tooMuch), noise(tooMuch+1)
	run(t, func(co *core.Co) {
		first := core.Spawn(co.Context(), c.WriteAll(a))
		second := core.Spawn(co.Context(), c.WriteVectored([][]byte{nil, b[:7], {}, b[7:], nil}))
		settle(co)
		got := drain(peer)
		assert.Equal(t, len(a), await(t, co, first))
		assert.Equal(t, len(b), await(t, co, second))
		assert.Zero(t, await(t, co, c.WriteVectored(nil)))
		must(t, c.CloseWrite())
		assert.True(t, bytes.Equal(slices.Concat(a, b), await(t, co, got)))
	})
}

func TestCancelledWriteSaysHowFarItCameAndGoesOn(t *testing.T) {
	c, peer := pair(t)
	p := noise(tooMuch)
	run(t, func(co *core.Co) {
		write := c.WriteAll(p)
		h := core.Spawn(co.Context(), write)
		settle(co)
		h.Abort()
		assert.Equal(t, core.ErrCanceled, core.Do(co, h))
		assert.Positive(t, write.Written())
		assert.Less(t, write.Written(), len(p))
		got, cut, between := drain(peer), write.Written(), noise(tooMuch+1)
		await(t, co, c.WriteAll(between))
		assert.Equal(t, len(p), await(t, co, write))
		must(t, c.CloseWrite())
		assert.True(t, bytes.Equal(slices.Concat(p[:cut], between, p[cut:]), await(t, co, got)))
	})
}

func TestWriteBehindOneThatIsNotPolled(t *testing.T) {
	c, peer := pair(t)
	first := noise(tooMuch)
	run(t, func(co *core.Co) {
		kept := c.WriteAll(first)
		_, err := kept.Poll(co.Context())
		assert.Equal(t, core.ErrPending, err)
		assert.Zero(t, await(t, co, c.WriteSome(nil)), "an empty write does not wait")

		must(t, c.SetWriteDeadline(time.Now().Add(10*time.Millisecond)))
		assert.ErrorIs(t, core.Do(co, c.WriteAll([]byte("never"))), os.ErrDeadlineExceeded)
		must(t, c.SetWriteDeadline(time.Time{}))

		got := drain(peer)
		await(t, co, c.WriteAll([]byte("ping")))
		assert.Equal(t, len(first), await(t, co, kept))
		must(t, c.CloseWrite())
		assert.True(t, bytes.Equal(append(first, "ping"...), await(t, co, got)))
	})
}

func TestDeadlines(t *testing.T) {
	c, peer := pair(t)
	timedOut := func(err error, op string) {
		t.Helper()
		var opErr *net.OpError
		require.ErrorAs(t, err, &opErr)
		assert.Equal(t, op, opErr.Op)
		assert.True(t, opErr.Timeout())
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
	}
	buf := make([]byte, 8)
	run(t, func(co *core.Co) {
		read := core.Spawn(co.Context(), c.Read(buf))
		settle(co)
		go c.SetReadDeadline(time.Now()) //nolint:errcheck // the read shows it
		timedOut(core.Do(co, read), "read")

		_, err := peer.Write([]byte("x"))
		must(t, err)
		settle(co)
		timedOut(core.Do(co, c.Read(buf)), "read")
		must(t, c.SetReadDeadline(time.Time{}))
		assert.Equal(t, 1, await(t, co, c.Read(buf)))

		// Each direction keeps its own deadline, and one that is put off is not early.
		start := time.Now()
		must(t, c.SetDeadline(start.Add(200*time.Millisecond)))
		read = core.Spawn(co.Context(), c.Read(buf))
		must(t, core.Do(co, core.Yield(co.Context())))
		must(t, c.SetReadDeadline(start.Add(300*time.Millisecond)))
		n, err := core.Await(co, c.WriteAll(make([]byte, tooMuch)))
		timedOut(err, "write")
		assert.Positive(t, n)
		timedOut(core.Do(co, read), "read")
		assert.GreaterOrEqual(t, time.Since(start), 300*time.Millisecond)

		ln := listen(t, "tcp", "127.0.0.1:0")
		must(t, ln.SetDeadline(time.Now().Add(time.Millisecond)))
		timedOut(core.Do(co, ln.Accept()), "accept")
	})
}

func TestReadableWaitsForBytes(t *testing.T) {
	c, peer := pair(t)
	run(t, func(co *core.Co) {
		_, err := c.Readable().Poll(co.Context())
		assert.Equal(t, core.ErrPending, err)
		_, err = peer.Write([]byte("x"))
		must(t, err)
		await(t, co, c.Readable())
		n, err := c.PollRead(co.Context(), make([]byte, 8))
		must(t, err)
		assert.Equal(t, 1, n)

		must(t, peer.Close())
		assert.Equal(t, io.EOF, core.Do(co, c.Borrow()))
		must(t, c.Close())
		for _, err := range []error{core.Do(co, c.Readable()), core.Do(co, c.Read(nil)), c.Close(), c.SetDeadline(time.Time{})} {
			assert.ErrorIs(t, err, net.ErrClosed)
		}
	})
}

func TestReadableWaitsAfterARawRead(t *testing.T) {
	c, peer := pair(t)
	raw, err := c.SyscallConn()
	must(t, err)
	run(t, func(co *core.Co) {
		time.AfterFunc(5*time.Millisecond, func() { _, _ = peer.Write([]byte("x")) })
		await(t, co, c.Readable())
		read := func(fd uintptr) bool { _, err := sock.Read(int(fd), make([]byte, 8)); return err == nil }
		must(t, raw.Read(read))
		assert.ErrorIs(t, raw.Read(read), syscall.EAGAIN)
		_, err := c.Readable().Poll(co.Context())
		assert.Equal(t, core.ErrPending, err)
	})
	must(t, raw.Control(func(uintptr) { must(t, c.Close()) }))
	assert.Empty(t, func() []byte { all, _ := drain(peer).Wait(); return all }())
}

func TestConnStaysWithItsExecutorUntilDetached(t *testing.T) {
	testkit.NoLeaks(t)
	c, peer := pair(t)
	buf := make([]byte, 1)
	home := keep(t, testkit.NewExecutor(t))
	_, err := core.BlockOn(home, core.PollFunc[int](func(cx *core.Context) (int, error) {
		_, err := c.PollRead(cx, buf)
		assert.Equal(t, core.ErrPending, err)
		return 0, nil
	}))
	must(t, err)
	assert.EqualValues(t, 1, home.Stats().Sources)
	run(t, func(co *core.Co) {
		assert.ErrorIs(t, core.Do(co, c.Read(buf)), core.ErrWrongExecutor)
		must(t, c.Detach())
		time.AfterFunc(time.Millisecond, func() { _, _ = peer.Write([]byte("x")) })
		assert.Equal(t, 1, await(t, co, c.Read(buf)))
	})
	_, err = core.BlockOn(home, core.Sleep(0))
	must(t, err)
	assert.Zero(t, home.Stats().Sources)

	_, err = core.BlockOn(keep(t, core.NewExecutor()), c.Read(buf))
	assert.ErrorContains(t, err, "no poller")
}

func TestCancelledWaitLeavesNoWaker(t *testing.T) {
	c, _ := pair(t)
	run(t, func(co *core.Co) {
		h := core.Spawn(co.Context(), c.Read(make([]byte, 1)))
		settle(co)
		h.Abort()
		assert.Error(t, core.Do(co, h))
		task := weak.Make(h)
		settle(co)
		runtime.GC()
		assert.Nil(t, task.Value())
	})
}

func TestUnreachableConnIsClosed(t *testing.T) {
	ln := listen(t, "tcp", "127.0.0.1:0")
	peer, err := net.Dial("tcp", ln.Addr().String())
	must(t, err)
	ended := drain(keep(t, peer))
	run(t, func(co *core.Co) {
		c := await(t, co, ln.Accept())
		must(t, c.SetDeadline(time.Now().Add(time.Hour)))
		_, err := c.PollRead(co.Context(), make([]byte, 1)) // joins the reactor
		assert.Equal(t, core.ErrPending, err)
		// Handed to a task that never starts, so that no defer can close it.
		core.Spawn(co.Context(), core.AsyncVoid(func(*core.Co) error { return c.Close() })).Abort()
		for range 200 {
			settle(co)
			runtime.GC()
			if _, err := ended.Poll(co.Context()); err != core.ErrPending {
				return
			}
		}
		t.Error("the peer never saw the end")
	})
}
