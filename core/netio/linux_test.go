//go:build linux

package netio_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

func TestKeepAliveTimesAreNets(t *testing.T) {
	c, peer := pair(t)
	for _, name := range []int{unix.TCP_KEEPIDLE, unix.TCP_KEEPINTVL, unix.TCP_KEEPCNT} {
		assert.Equal(t, option(t, peer, syscall.IPPROTO_TCP, name), option(t, c, syscall.IPPROTO_TCP, name))
	}
}

func TestCloseDoesNotWaitForLinger(t *testing.T) {
	c, peer := pair(t)
	raw, err := c.SyscallConn()
	must(t, err)
	must(t, raw.Control(func(fd uintptr) {
		must(t, unix.SetsockoptLinger(int(fd), unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1, Linger: 3600}))
	}))
	run(t, func(co *core.Co) {
		sent := await(t, co, c.WriteSome(noise(tooMuch)))
		must(t, c.Close())
		assert.Equal(t, sent, len(await(t, co, drain(peer))))
	})
}

// awaitAfter checks that c's reader waits, and gets what cause leads to.
func awaitAfter(t *testing.T, c *netio.Conn, cause func()) (got string) {
	run(t, func(co *core.Co) {
		read := core.Spawn(co.Context(), keep(t, c).Borrow())
		settle(co)
		cause()
		got = string(await(t, co, read).Bytes())
	})
	return got
}

func TestInotify(t *testing.T) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	must(t, err)
	dir := t.TempDir()
	_, err = unix.InotifyAddWatch(fd, dir, unix.IN_CREATE)
	must(t, err)
	c, err := netio.AdoptFD(fd, "inotify")
	must(t, err)
	assert.Contains(t, awaitAfter(t, c, func() { must(t, os.WriteFile(filepath.Join(dir, "news"), nil, 0o600)) }), "news")
}

func openTerminal(t *testing.T) (keyboard, tty *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	must(t, unix.IoctlSetPointerInt(int(keep(t, keyboard).Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	tty, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	return keyboard, keep(t, tty)
}

func TestTerminal(t *testing.T) {
	keyboard, tty := openTerminal(t)
	c, err := netio.AdoptFile(tty)
	must(t, err)
	assert.Equal(t, "typed\n", awaitAfter(t, c, func() {
		_, err := keyboard.WriteString("typed\r")
		must(t, err)
	}))
}

func TestUDPBatchIsOneCall(t *testing.T) {
	c := listenUDP(t, "udp", "127.0.0.1:0")
	msgs := make([]netio.Message[netip.AddrPort], 10)
	for i := range msgs {
		msgs[i].Data, msgs[i].Addr = []byte{byte(i)}, c.LocalAddr().(*net.UDPAddr).AddrPort()
	}
	run(t, func(co *core.Co) {
		assert.Equal(t, 10, await(t, co, c.SendBatch(msgs)))
		settle(co)
		assert.Equal(t, 10, await(t, co, c.RecvBatch(msgs)))
	})
}
