//go:build windows

package netio_test

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/windows"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func TestWhatWindowsLacksIsUnsupported(t *testing.T) {
	testkit.NoLeaks(t)
	file, err := os.Open(os.DevNull)
	must(t, err)
	defer file.Close()
	unsupported := func(_ any, err error) { t.Helper(); assert.ErrorIs(t, err, errors.ErrUnsupported) }
	unsupported(netio.AdoptFile(file))
	unsupported(netio.AdoptFD(int(file.Fd()), "file"))
	unsupported(listen(t, "tcp", "127.0.0.1:0").File())
	unsupported(netio.ListenConfig{ReusePort: true}.Listen("tcp", "127.0.0.1:0"))
	unsupported(netio.ListenConfig{ReusePort: true}.ListenUDP("udp", "127.0.0.1:0"))
	unsupported(netio.ListenUnixgram("s"))
	run(t, func(co *core.Co) { unsupported(core.Await(co, netio.DialUnixgram("s"))) })
	_, _, err = netio.Pipe()
	unsupported(nil, err)
}

func TestErrorsMatchBothNames(t *testing.T) {
	_, err := netio.Listen("tcp", listen(t, "tcp", "127.0.0.1:0").Addr().String())
	assert.ErrorIs(t, err, windows.WSAEADDRINUSE)
	assert.ErrorIs(t, err, syscall.EADDRINUSE)

	c, _ := pair(t) // a client's port has no listener
	port := strconv.Itoa(int(c.RemoteAddrPort().Port()))
	for _, host := range []string{"127.0.0.1:", ":"} { // on the executor, and through package net
		run(t, func(co *core.Co) { err = core.Do(co, netio.Dial("tcp4", host+port)) })
		assert.ErrorAs(t, err, new(syscall.Errno))
		assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	}
}
