package netio_test

import (
	"bytes"
	"io"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func logged(t *testing.T) (*core.Executor, *testkit.Log) {
	log := new(testkit.Log)
	return keep(t, testkit.NewExecutor(t, core.WithLogger(log.Logger()))), log
}

func TestSlowReaderOutlastsTheStallLimit(t *testing.T) {
	netio.SetStallLimit(t, time.Second)
	c, peer := pair(t)
	must(t, peer.SetReadBuffer(64<<10))
	p, got := noise(tooMuch), new(core.Shared[[]byte])
	go func() {
		var all bytes.Buffer
		// Far too slow for the kernel to report the socket writable.
		for range 25 {
			time.Sleep(100 * time.Millisecond)
			_, _ = io.CopyN(&all, peer, 32<<10)
		}
		_, err := all.ReadFrom(peer)
		got.Complete(all.Bytes(), err)
	}()
	run(t, func(co *core.Co) {
		must(t, c.TryWrite(co.Context(), p))
		must(t, c.Close())
		assert.True(t, bytes.Equal(p, await(t, co, got)))
	})
}

func TestOutputThatIsGivenUpIsResetCountedAndLogged(t *testing.T) {
	netio.SetStallLimit(t, time.Second)
	for reason, end := range map[string]func(*core.Executor, *netio.Conn) error{
		"took nothing": func(_ *core.Executor, c *netio.Conn) error { return c.Close() },
		"aborted":      func(_ *core.Executor, c *netio.Conn) error { return c.Abort() },
		"stopped":      func(ex *core.Executor, _ *netio.Conn) error { return ex.Close() },
	} {
		t.Run(reason, func(t *testing.T) {
			testkit.NoLeaks(t)
			c, peer := pair(t)
			ex, log := logged(t)
			testkit.RunOn(t, ex, func(co *core.Co) {
				must(t, c.TryWrite(co.Context(), make([]byte, tooMuch)))
				must(t, end(ex, c))
			})
			n, err := io.Copy(io.Discard, peer)
			assert.ErrorIs(t, sock.PortableNet(err), syscall.ECONNRESET)
			assert.GreaterOrEqual(t, n+ex.Stats().LostBytes, int64(tooMuch))
			assert.Equal(t, 1, log.Count(reason))
		})
	}
}

func TestPeerThatNeverFallsSilentIsLeftInTheEnd(t *testing.T) {
	netio.SetStallLimit(t, time.Second)
	testkit.NoLeaks(t)
	c, peer := pair(t)
	ex, log := logged(t)
	got := drain(peer)
	go func() {
		for err := error(nil); err == nil; time.Sleep(10 * time.Millisecond) {
			_, err = peer.Write([]byte("."))
		}
	}()
	testkit.RunOn(t, ex, func(co *core.Co) {
		must(t, c.TryWrite(co.Context(), []byte("bye")))
		must(t, c.Close())
		assert.Equal(t, "bye", string(await(t, co, got)))
	})
	assert.Zero(t, log.Count("lost"))
}

func TestAbortFreesTheDescriptorNow(t *testing.T) {
	for _, closedFirst := range []bool{false, true} {
		c, _ := pair(t)
		ex, _ := logged(t)
		testkit.RunOn(t, ex, func(co *core.Co) {
			must(t, c.TryWrite(co.Context(), make([]byte, tooMuch)))
			read, write := core.Spawn(co.Context(), c.Borrow()), core.Spawn(co.Context(), c.WriteAll([]byte("x")))
			settle(co)
			if closedFirst {
				must(t, c.Close())
			}
			before := testkit.Descriptors(t)
			must(t, c.Abort())
			assert.Equal(t, before-1, testkit.Descriptors(t))
			for _, err := range []error{core.Do(co, read), core.Do(co, write), c.Abort(), c.Close()} {
				assert.ErrorIs(t, err, net.ErrClosed)
			}
		})
	}
}

func TestFailureInSendingReachesEverybody(t *testing.T) {
	c, peer := pair(t)
	ex, _ := logged(t)
	testkit.RunOn(t, ex, func(co *core.Co) {
		must(t, c.TryWrite(co.Context(), make([]byte, tooMuch)))
		write, flush := core.Spawn(co.Context(), c.WriteAll([]byte("x"))), core.Spawn(co.Context(), c.Flush())
		settle(co)
		must(t, peer.Close()) // with input unread, so it resets
		failure := core.Do(co, write)
		assert.ErrorAs(t, failure, new(syscall.Errno))
		for _, err := range []error{core.Do(co, flush), c.TryWrite(co.Context(), nil), c.Close()} {
			assert.Equal(t, failure, err)
		}
	})
	assert.Positive(t, ex.Stats().LostBytes)
}
