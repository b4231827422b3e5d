//go:build unix

package netio_test

import (
	"net"
	"net/netip"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

func TestReusePort(t *testing.T) {
	reuse := netio.ListenConfig{ReusePort: true}
	ln, err := reuse.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	_, err = netio.Listen("tcp", keep(t, ln).Addr().String())
	assert.ErrorIs(t, err, syscall.EADDRINUSE)
	ln, err = reuse.Listen("tcp", ln.Addr().String())
	must(t, err)
	must(t, ln.Close())

	udp, err := reuse.ListenUDP("udp", "127.0.0.1:0")
	must(t, err)
	udp, err = reuse.ListenUDP("udp", keep(t, udp).LocalAddr().String())
	must(t, err)
	must(t, udp.Close())

	ln, err = reuse.Listen("unix", socketPath(t))
	must(t, err)
	must(t, ln.Close())
}

func TestListenerFileOutlivesTheListener(t *testing.T) {
	path := socketPath(t)
	old := listen(t, "unix", path)
	f, err := old.File()
	must(t, err)
	must(t, old.Close())
	_, err = old.File()
	assert.ErrorIs(t, err, net.ErrClosed)

	peer, err := net.Dial("unix", path)
	must(t, err)
	keep(t, peer)
	next, err := net.FileListener(keep(t, f))
	must(t, err)
	c, err := keep(t, next).Accept()
	must(t, err)
	must(t, c.Close())
}

func TestCloseRemovesOnlyItsOwnSocketFile(t *testing.T) {
	path := socketPath(t)
	old := listen(t, "unix", path)
	must(t, os.Remove(path))
	next := listen(t, "unix", path)
	must(t, old.Close())
	assert.FileExists(t, path)
	must(t, next.Close())
	assert.NoFileExists(t, path)
}

func TestSetRemoteAddr(t *testing.T) {
	ln := listen(t, "tcp", "127.0.0.1:0")
	for addr, want := range map[net.Addr]netip.AddrPort{
		&net.TCPAddr{IP: net.ParseIP("192.0.2.1"), Port: 7}:   netip.MustParseAddrPort("192.0.2.1:7"),
		&net.TCPAddr{IP: net.ParseIP("2001:db8::1"), Port: 8}: netip.MustParseAddrPort("[2001:db8::1]:8"),
		&net.UDPAddr{IP: net.ParseIP("192.0.2.2"), Port: 9}:   netip.MustParseAddrPort("192.0.2.2:9"),
		&net.UnixAddr{Net: "unix", Name: "client"}:            {},
	} {
		peer, err := net.Dial("tcp", ln.Addr().String())
		must(t, err)
		run(t, func(co *core.Co) {
			c := await(t, co, ln.Accept())
			c.SetRemoteAddr(nil)
			assert.Equal(t, keep(t, peer).LocalAddr().String(), c.RemoteAddrPort().String())
			c.SetRemoteAddr(addr)
			assert.Equal(t, addr.String(), c.RemoteAddr().String())
			assert.Equal(t, want, c.RemoteAddrPort())
			must(t, c.Close())
			assert.ErrorContains(t, c.Close(), "->"+addr.String())
		})
	}
}

func TestAllocRemoteAddrPort(t *testing.T) {
	c, _ := pair(t)
	for _, addr := range []net.Addr{nil, &net.TCPAddr{IP: net.IPv6loopback, Port: 1}} {
		c.SetRemoteAddr(addr)
		assert.Zero(t, testing.AllocsPerRun(100, func() { c.RemoteAddrPort() }))
	}
}
