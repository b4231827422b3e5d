package netio_test

import (
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// tcpOptions are no-delay, keep-alive, and its idle time, interval and count.
type tcpOptions [5]int

var tcpOptionNames = [5][2]int{
	{unix.IPPROTO_TCP, unix.TCP_NODELAY}, {unix.SOL_SOCKET, unix.SO_KEEPALIVE},
	{unix.IPPROTO_TCP, unix.TCP_KEEPIDLE}, {unix.IPPROTO_TCP, unix.TCP_KEEPINTVL}, {unix.IPPROTO_TCP, unix.TCP_KEEPCNT},
}

func optionsOf(t *testing.T, c syscall.Conn) (values tcpOptions) {
	for i, name := range tcpOptionNames {
		values[i] = option(t, c, name[0], name[1])
	}
	return values
}

// queueWith adds a connection to the backlog that has inherited other options than
// the listener's, as if the system passed none on.
func queueWith(t *testing.T, ln *netio.Listener, other tcpOptions) {
	raw, err := ln.SyscallConn()
	must(t, err)
	set := func(values tcpOptions) {
		must(t, raw.Control(func(fd uintptr) {
			for i, name := range tcpOptionNames {
				must(t, unix.SetsockoptInt(int(fd), name[0], name[1], values[i]))
			}
		}))
	}
	defer set(optionsOf(t, ln))
	set(other)
	peer, err := net.Dial("tcp", ln.Addr().String())
	must(t, err)
	keep(t, peer)
	run(t, func(co *core.Co) { settle(co) })
}

func TestAcceptSetsTheOptionsThatWereNotInherited(t *testing.T) {
	delay := func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) { must(t, unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY, 0)) })
	}
	for name, test := range map[string]struct {
		config             netio.ListenConfig
		noDelay, keepAlive int
	}{
		"defaults":      {netio.ListenConfig{}, 1, 1},
		"Control":       {netio.ListenConfig{Control: delay, KeepAlive: time.Minute}, 0, 1},
		"no keep-alive": {netio.ListenConfig{KeepAlive: -1}, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			ln, err := test.config.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			want := optionsOf(t, keep(t, ln))
			assert.Equal(t, []int{test.noDelay, test.keepAlive}, want[:2])
			const conns = 4
			for range conns {
				queueWith(t, ln, tcpOptions{0, 0, 1000, 100, 3})
			}
			t.Run("at once", func(t *testing.T) {
				for range conns {
					t.Run("accept", func(t *testing.T) {
						t.Parallel()
						run(t, func(co *core.Co) { assert.Equal(t, want, optionsOf(t, keep(t, await(t, co, ln.Accept())))) })
					})
				}
			})
		})
	}
}

func TestAcceptLooksAtOnlyTheFirstSocket(t *testing.T) {
	ln, other := listen(t, "tcp", "127.0.0.1:0"), tcpOptions{0, 0, 1000, 100, 3}
	for _, options := range []tcpOptions{optionsOf(t, ln), other} {
		queueWith(t, ln, options)
		run(t, func(co *core.Co) { assert.Equal(t, options, optionsOf(t, keep(t, await(t, co, ln.Accept())))) })
	}
}
