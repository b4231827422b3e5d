//go:build windows

package netio_test

import (
	"errors"
	"os"
	"path/filepath"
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
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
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
	c, peer := pair(t)
	_, err := netio.Listen("tcp", listen(t, "tcp", "127.0.0.1:0").Addr().String())
	assert.ErrorIs(t, err, windows.WSAEADDRINUSE)
	assert.ErrorIs(t, err, syscall.EADDRINUSE)

	must(t, errors.Join(peer.SetLinger(0), peer.Close()))
	run(t, func(co *core.Co) { err = core.Do(co, c.Read(make([]byte, 1))) })
	assert.ErrorIs(t, err, windows.WSAECONNRESET)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
}
