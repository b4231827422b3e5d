package netio_test

import (
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

// What depends on the poller is checked in package pollertest.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	run  = testkit.Run
	must = require.NoError
)

// pair returns our end of a TCP connection, and package net's.
func pair(t testing.TB) (*netio.Conn, *net.TCPConn) {
	ln := listen(t, "tcp", "127.0.0.1:0")
	defer ln.Close()
	peer, err := net.Dial("tcp", ln.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = peer.Close() })
	var c *netio.Conn
	run(t, func(co *core.Co) { c = keep(t, await(t, co, ln.Accept())) })
	return c, peer.(*net.TCPConn)
}

func listen(t testing.TB, network, address string) *netio.Listener {
	ln, err := netio.Listen(network, address)
	must(t, err)
	return keep(t, ln)
}

// keep closes c when the test ends.
func keep[C interface{ Close() error }](t testing.TB, c C) C {
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func await[T any, F core.Future[T]](t testing.TB, co *core.Co, f F) T {
	t.Helper()
	v, err := core.Await(co, f)
	must(t, err)
	return v
}

// settle lets the other tasks reach their waits.
func settle(co *core.Co) { _ = core.Do(co, core.Sleep(5*time.Millisecond)) }

func noise(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(p)
	return p
}

func option(t *testing.T, c syscall.Conn, level, name int) (v int) {
	raw, err := c.SyscallConn()
	must(t, err)
	must(t, raw.Control(func(fd uintptr) { v, err = sock.GetsockoptInt(int(fd), level, name) }))
	must(t, err)
	return v
}
