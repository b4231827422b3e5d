package netio_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func loopbackName(t *testing.T) string {
	ifc, err := net.InterfaceByIndex(1)
	must(t, err)
	return ifc.Name
}

func host(addr net.Addr) string {
	h, _, _ := net.SplitHostPort(addr.String())
	return h
}

func TestListenTreatsAddressesAsNetDoes(t *testing.T) {
	testkit.NoLeaks(t)
	for _, network := range []string{"tcp", "tcp4", "tcp6", "tcp5"} {
		for _, address := range []string{"", ":0", "localhost:0", "localhost:", "127.0.0.1:0", "0.0.0.0:0", "[::1]:0", "[::]:0",
			"[::1%" + loopbackName(t) + "]:0", "80", "::1:0", "127.0.0.1:99999", "127.0.0.1:nonsense"} {
			want, wantErr := net.Listen(network, address)
			got, err := netio.Listen(network, address)
			if wantErr != nil {
				assert.EqualError(t, err, wantErr.Error())
				continue
			}
			must(t, err)
			assert.Equal(t, host(want.Addr()), host(got.Addr()), address)
			must(t, errors.Join(want.Close(), got.Close()))
		}
	}
}

func TestDialTreatsAddressesAsNetDoes(t *testing.T) {
	testkit.NoLeaks(t)
	ln := listen(t, "tcp", ":0")
	port := strconv.Itoa(ln.Addr().(*net.TCPAddr).Port)
	run(t, func(co *core.Co) {
		for _, network := range []string{"tcp", "tcp4", "tcp6", "tcp5"} {
			for _, address := range []string{":" + port, "localhost:" + port, "127.0.0.1:" + port, "127.0.0.1:0" + port,
				"0.0.0.0:" + port, "[::1]:" + port, "[::ffff:127.0.0.1]:" + port, "[::1%" + loopbackName(t) + "]:" + port,
				"", "127.0.0.1", "127.0.0.1:99999", "localhost:nonsense"} {
				want, wantErr := net.Dial(network, address)
				got, err := core.Await(co, netio.Dial(network, address))
				if wantErr != nil {
					assert.EqualError(t, err, wantErr.Error(), "%s %s", network, address)
					continue
				}
				must(t, err, address)
				assert.Equal(t, want.RemoteAddr().String(), got.RemoteAddr().String())
				for _, client := range []interface{ LocalAddr() net.Addr }{want, got} {
					served := await(t, co, ln.Accept())
					must(t, served.Close())
					assert.Equal(t, client.LocalAddr().String(), served.RemoteAddr().String(), "also after Close")
					assert.Equal(t, want.RemoteAddr().String(), served.LocalAddr().String())
				}
				must(t, errors.Join(want.Close(), got.Close()))
			}
		}
	})
}

func TestDialKnowsServiceNames(t *testing.T) {
	stop := errors.New("not to be dialled")
	var asked string
	d := netio.Dialer{Control: func(_, address string, _ syscall.RawConn) error { asked = address; return stop }}
	run(t, func(co *core.Co) { assert.ErrorIs(t, core.Do(co, d.Dial("tcp4", "localhost:http")), stop) })
	assert.Equal(t, "127.0.0.1:80", asked)
}

func TestDialOfANameDoesNotBlockTheExecutor(t *testing.T) {
	testkit.NoLeaks(t)
	address := fmt.Sprint("localhost:", listen(t, "tcp", "127.0.0.1:0").Addr().(*net.TCPAddr).Port)
	release := make(chan struct{})
	d := netio.Dialer{Control: func(string, string, syscall.RawConn) error { <-release; return nil }}
	run(t, func(co *core.Co) {
		dial := core.Spawn(co.Context(), d.Dial("tcp4", address))
		settle(co)
		close(release)
		must(t, await(t, co, dial).Close())
	})
}

func TestPanicInControlFailsOnlyTheDial(t *testing.T) {
	d := netio.Dialer{Control: func(string, string, syscall.RawConn) error { panic("in Control") }}
	run(t, func(co *core.Co) { assert.ErrorContains(t, core.Do(co, d.Dial("tcp4", "localhost:1")), "in Control") })
}

func TestDialTimeoutMatchesBothErrors(t *testing.T) {
	testkit.NoLeaks(t)
	port := listen(t, "tcp", "127.0.0.1:0").Addr().(*net.TCPAddr).Port
	run(t, func(co *core.Co) {
		for _, host := range []string{"127.0.0.1:", ":"} { // on the executor, and through package net
			err := core.Do(co, netio.Dialer{Timeout: -time.Second}.Dial("tcp4", fmt.Sprint(host, port)))
			assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}
	})
}

func TestDefaultsAndControl(t *testing.T) {
	var calls []string
	control := func(network, _ string, c syscall.RawConn) error {
		calls = append(calls, network)
		return c.Control(func(fd uintptr) {
			_, err := sock.Getpeername(int(fd))
			assert.Error(t, err, "not connected yet")
		})
	}
	for _, keepAlive := range []time.Duration{0, -1} {
		ln, err := netio.ListenConfig{Control: control, KeepAlive: keepAlive}.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		keep(t, ln)
		d := netio.Dialer{Control: control, KeepAlive: keepAlive, LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
		run(t, func(co *core.Co) {
			for _, c := range []*netio.Conn{await(t, co, d.Dial("tcp", ln.Addr().String())), await(t, co, ln.Accept())} {
				assert.NotZero(t, option(t, keep(t, c), syscall.IPPROTO_TCP, syscall.TCP_NODELAY))
				assert.Equal(t, keepAlive == 0, option(t, c, syscall.SOL_SOCKET, syscall.SO_KEEPALIVE) != 0)
			}
		})
	}
	assert.Equal(t, []string{"tcp4", "tcp4", "tcp4", "tcp4"}, calls)
}
