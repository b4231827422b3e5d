//go:build unix

package netio_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

// These tests need pipes, files or Unix sockets.

func TestAdoptUnixListenerAndConn(t *testing.T) { checkAdoption(t, "unix", socketPath(t)) }

func TestUnixStream(t *testing.T) {
	testkit.NoLeaks(t)
	path := socketPath(t)
	ln := listen(t, "unix", path)
	run(t, func(co *core.Co) {
		client, served := keep(t, await(t, co, netio.Dial("unix", path))), keep(t, await(t, co, ln.Accept()))
		await(t, co, client.WriteAll([]byte("hi")))
		assert.Equal(t, "hi", string(await(t, co, served.Borrow()).Bytes()))
		assert.Equal(t, path, client.RemoteAddr().String())
		assert.Equal(t, path, served.LocalAddr().String())
		assert.Equal(t, "unix", served.RemoteAddr().Network())

		must(t, ln.Close())
		assert.NoFileExists(t, path)
		_, want := net.Dial("unix", path)
		require.EqualError(t, core.Do(co, netio.Dial("unix", path)), want.Error())
	})
}

func TestAdoptingTheWrongThingLeavesItOpen(t *testing.T) {
	testkit.NoLeaks(t)
	memory, _ := net.Pipe()
	_, err := netio.AdoptConn(memory)
	assert.ErrorContains(t, err, "no descriptor")

	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	_, err = netio.AdoptConn(udp)
	assert.ErrorContains(t, err, "wrong kind")
	_, err = netio.AdoptUnixgram(udp)
	assert.ErrorContains(t, err, "udp socket as unixgram")
	assert.NoError(t, udp.Close())

	_, err = netio.AdoptFD(-1, "nothing")
	assert.ErrorIs(t, err, syscall.EBADF)
}

func TestPipeCarriesMoreThanItHolds(t *testing.T) {
	testkit.NoLeaks(t)
	r, w, err := netio.Pipe()
	must(t, err)
	p := noise(1 << 20)
	run(t, func(co *core.Co) {
		core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
			await(t, co, w.WriteVectored([][]byte{p[:9], p[9:]}))
			return w.CloseWrite()
		}))
		assert.True(t, bytes.Equal(p, readAll(t, co, keep(t, r))))
	})
}

func TestAdoptRegularFile(t *testing.T) {
	testkit.NoLeaks(t)
	want, err := os.ReadFile("doc.go")
	must(t, err)
	f, err := os.Open("doc.go")
	must(t, err)
	c, err := netio.AdoptFile(f)
	must(t, err)
	run(t, func(co *core.Co) {
		await(t, co, c.Readable())
		assert.Equal(t, want, readAll(t, co, keep(t, c)))
		assert.ErrorContains(t, core.Do(co, c.WriteSome(want)), "write file doc.go")
	})
}

func TestBorrowTakesLargeBuffersForBulk(t *testing.T) {
	testkit.NoLeaks(t)
	path := filepath.Join(t.TempDir(), "bulk")
	must(t, os.WriteFile(path, noise(321<<10), 0o600))
	f, err := os.Open(path)
	must(t, err)
	c, err := netio.AdoptFile(f)
	must(t, err)
	run(t, func(co *core.Co) {
		assert.Len(t, await(t, co, c.Borrow()).Bytes(), 64<<10)
		assert.Len(t, await(t, co, c.Borrow()).Bytes(), 256<<10)
	})
	must(t, c.Close())
}

func TestBufferReleasedTwicePanics(t *testing.T) {
	r, w, err := netio.Pipe()
	must(t, err)
	run(t, func(co *core.Co) {
		await(t, co, keep(t, w).WriteSome([]byte("x")))
		b := await(t, co, keep(t, r).Borrow())
		b.Release()
		assert.Panics(t, b.Release)
	})
}

func TestUnixgram(t *testing.T) {
	testkit.NoLeaks(t)
	serverPath, clientPath := socketPath(t), socketPath(t)
	server, err := netio.ListenUnixgram(serverPath)
	must(t, err)
	d := netio.Dialer{LocalAddr: &net.UnixAddr{Net: "unixgram", Name: clientPath}}
	run(t, func(co *core.Co) {
		exchange(t, co, keep(t, await(t, co, d.DialUnixgram(serverPath))), keep(t, server), clientPath)
	})
}

// socketPair returns a Unix socket of the given kind, and its peer.
func socketPair(t *testing.T, kind int) (*netio.Conn, *os.File) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
	must(t, err)
	c, err := netio.AdoptFD(fds[0], "pair")
	must(t, err)
	return keep(t, c), keep(t, os.NewFile(uintptr(fds[1]), "peer"))
}

func TestWritesOfOnePollShareASystemCall(t *testing.T) {
	c, peer := socketPair(t, syscall.SOCK_DGRAM) // each call is one datagram
	run(t, func(co *core.Co) {
		for range 1000 {
			must(t, c.TryWrite(co.Context(), []byte("a")))
		}
		settle(co)
		must(t, c.TryWrite(co.Context(), []byte("b")))
	})
	for _, want := range []int{1000, 1} {
		n, err := peer.Read(make([]byte, 2000))
		must(t, err)
		assert.Equal(t, want, n)
	}
}

func TestPollsForEachWriterDoNotGrowWithTheirNumber(t *testing.T) {
	const writers = 3000
	small, large := make([]byte, 16<<10), make([]byte, 70<<10+writers)
	for name, write := range map[string]func(c *netio.Conn, i int) core.Future[int]{
		"small": func(c *netio.Conn, _ int) core.Future[int] { return c.WriteAll(small) },
		"large": func(c *netio.Conn, i int) core.Future[int] { return c.WriteAll(large[i:]) },
		"flushed": func(c *netio.Conn, _ int) core.Future[int] {
			return core.Async(func(co *core.Co) (int, error) {
				return 0, errors.Join(core.Do(co, c.WriteAll(small)), core.Do(co, c.Flush()))
			})
		},
	} {
		c, peer := socketPair(t, syscall.SOCK_STREAM)
		go io.Copy(io.Discard, peer) //nolint:errcheck // the writes are checked
		ex := keep(t, testkit.NewExecutor(t))
		var all []*core.JoinHandle[int]
		for i := range writers {
			all = append(all, core.Spawn(ex, write(c, i)))
		}
		_, err := core.BlockOn(ex, future.JoinAll(all))
		must(t, err)
		assert.Less(t, ex.Stats().Polls, int64(20*writers), name)
	}
}

// socketPath is short enough for sockaddr_un, which t.TempDir is not on macOS.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s")
	must(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "s")
}
