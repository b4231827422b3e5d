package netio_test

import (
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func TestAdoptListenerAndConn(t *testing.T) { checkAdoption(t, "tcp", "127.0.0.1:0") }

func checkAdoption(t *testing.T, network, address string) {
	testkit.NoLeaks(t)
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
