package netio_test

import (
	"net"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// bindTo is a Control function that stands in for the kernel's unlucky choice of
// a port, the first n times.
func bindTo(t *testing.T, port, n int) func(_, _ string, c syscall.RawConn) error {
	return func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) {
			if n--; n >= 0 {
				assert.NoError(t, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
				assert.NoError(t, unix.Bind(int(fd), &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}))
			}
		})
	}
}

func TestUDPDialNeverReachesItself(t *testing.T) {
	c := listenUDP(t, "udp4", "127.0.0.1:0")
	to := c.LocalAddr().(*net.UDPAddr)
	must(t, c.Close())
	run(t, func(co *core.Co) {
		c := keep(t, await(t, co, netio.Dialer{Control: bindTo(t, to.Port, 1)}.DialUDP("udp4", to.String())))
		assert.NotEqual(t, to.String(), c.LocalAddr().String())
	})
}

func TestDialFromPortZeroNeverReachesItself(t *testing.T) {
	ln := listen(t, "tcp4", "127.0.0.1:0")
	port := ln.Addr().(*net.TCPAddr).Port
	must(t, ln.Close())
	d := netio.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, Control: func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) {
			// Before Linux 6.3 this fails, and a dial has the whole range to choose from.
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_LOCAL_PORT_RANGE, port<<16|port)
		})
	}}
	run(t, func(co *core.Co) {
		for _, host := range []string{"127.0.0.1", "localhost"} {
			assert.Error(t, core.Do(co, d.Dial("tcp4", net.JoinHostPort(host, strconv.Itoa(port)))), host)
		}
		// To name the port is to ask for it.
		ln := listen(t, "tcp4", "127.0.0.1:0")
		d := netio.Dialer{LocalAddr: ln.Addr()}
		must(t, ln.Close())
		c := await(t, co, d.Dial("tcp4", ln.Addr().String()))
		assert.Equal(t, c.LocalAddr(), keep(t, c).RemoteAddr())
	})
}
