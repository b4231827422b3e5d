//go:build unix

package netio_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func TestAdoptListenerAndConn(t *testing.T) {
	testkit.NoLeaks(t)
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": socketPath(t)} {
		original, err := net.Listen(network, address)
		must(t, err)
		ln, err := netio.AdoptListener(original)
		must(t, err)
		assert.ErrorIs(t, original.Close(), net.ErrClosed)

		dialled, err := net.Dial(network, keep(t, ln).Addr().String())
		must(t, err)
		_, err = dialled.Write([]byte("before "))
		must(t, err)
		c, err := netio.AdoptConn(dialled)
		must(t, err)
		assert.Equal(t, ln.Addr().String(), c.RemoteAddr().String())
		run(t, func(co *core.Co) {
			await(t, co, c.WriteAll([]byte("after")))
			must(t, c.Close())
			assert.Equal(t, "before after", string(readAll(t, co, keep(t, await(t, co, ln.Accept())))))
		})
	}
}

func readAll(t *testing.T, co *core.Co, c *netio.Conn) (all []byte) {
	for {
		b, err := core.Await(co, c.Borrow())
		if err == io.EOF {
			return all
		}
		must(t, err)
		all = append(all, b.Bytes()...)
		b.Release()
	}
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
