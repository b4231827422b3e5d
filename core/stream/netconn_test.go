package stream_test

import (
	"io"
	"net"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/net/nettest"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// bridged returns the ends of a pair, served until both are closed.
func bridged(t *testing.T) (a, b net.Conn, wait func()) {
	ex := core.NewExecutor()
	x, y := stream.Pair()
	a, b = stream.NetConn(ex, x), stream.NetConn(ex, stream.New(y))
	done := make(chan error)
	go func() {
		_, err := core.BlockOn(ex, core.Sleep(0))
		done <- err
	}()
	return a, b, func() {
		must(t, <-done)
		must(t, ex.Close())
	}
}

// The example httpbridge runs the same on sockets, with every poller.
func TestNetConnConforms(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		a, b, wait := bridged(t)
		return a, b, func() { _, _ = a.Close(), b.Close(); wait() }, nil
	})
}

func TestNetConnHalfCloses(t *testing.T) {
	a, b, wait := bridged(t)
	defer wait()
	for _, way := range [][2]net.Conn{{a, b}, {b, a}} {
		_, err := io.WriteString(way[0], "all")
		must(t, err)
		must(t, way[0].(interface{ CloseWrite() error }).CloseWrite())
		got, err := io.ReadAll(way[1])
		must(t, err)
		assert.Equal(t, "all", string(got))
	}
	must(t, a.Close())
	must(t, b.Close())
	assert.ErrorIs(t, a.Close(), net.ErrClosed)
	assert.ErrorIs(t, a.SetDeadline(time.Now()), net.ErrClosed)
}

func TestUnreachableNetConnIsClosed(t *testing.T) {
	_, b, wait := bridged(t)
	defer wait()
	defer b.Close()
	assert.Eventually(t, func() bool {
		runtime.GC()
		_ = b.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
		_, err := b.Read(make([]byte, 1))
		return err == io.EOF
	}, 20*time.Second, time.Millisecond)
}

func TestNetConnCloseWriteWaitsForNoWriteOrDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, wait := bridged(t)
		defer wait()
		defer a.Close()
		defer b.Close()
		wrote := make(chan error)
		go func() {
			_, err := a.Write(make([]byte, 1<<20))
			wrote <- err
		}()
		synctest.Wait()
		must(t, a.(interface{ CloseWrite() error }).CloseWrite())
		assert.ErrorIs(t, <-wrote, io.ErrClosedPipe)

		must(t, b.SetDeadline(time.Now()))
		must(t, b.(interface{ CloseWrite() error }).CloseWrite())
	})
}
