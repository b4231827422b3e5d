//go:build unix

package netio

import (
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
)

// These tests inject the errors of macOS and the BSDs, so they run on Linux too.

func shortPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "s")
}

func newSocket(t *testing.T, family int) int {
	fd, err := sysSocket(family, syscall.SOCK_STREAM)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, syscall.Close(fd)) })
	return fd
}

// faultyUnixgram returns a connected sender, each of whose sends fails with the
// error that fault gives, if any.
func faultyUnixgram(t *testing.T, co *core.Co, fault func(to string) error) (sender, receiver *UnixgramConn, path string) {
	path = shortPath(t)
	receiver, err := ListenUnixgram(path)
	require.NoError(t, err)
	sender, err = core.Await(co, DialUnixgram(path))
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = sender.Close(), receiver.Close() })
	calls := sender.calls.(plainCalls[string])
	sender.calls = plainCalls[string]{calls.decode, func(to string) (syscall.Sockaddr, error) {
		if err := fault(to); err != nil {
			return nil, err
		}
		return calls.encode(to)
	}}
	return sender, receiver, path
}

func assertReceives(t *testing.T, co *core.Co, c *UnixgramConn, want string) {
	m, err := core.Await(co, c.Recv(make([]byte, 9)))
	require.NoError(t, err)
	assert.Equal(t, want, string(m.Data))
}

func TestUnixgramWaitsOutENOBUFS(t *testing.T) {
	testkit.Run(t, func(co *core.Co) {
		refusals := 0
		sender, receiver, path := faultyUnixgram(t, co, func(string) error {
			if refusals--; refusals >= 0 {
				return syscall.ENOBUFS
			}
			return nil
		})
		for _, to := range []string{"", path} {
			refusals = 4
			start := time.Now()
			require.NoError(t, core.Do(co, sender.SendTo([]byte("x"), to)))
			assert.GreaterOrEqual(t, time.Since(start), (1+2+4+8)*minSendRetry, "it backs off")
			assertReceives(t, co, receiver, "x")
		}

		refusals = 1 << 30
		require.NoError(t, sender.SetWriteDeadline(time.Now().Add(5*time.Millisecond)))
		assert.ErrorIs(t, core.Do(co, sender.SendBatch(make([]Message[string], 1))), os.ErrDeadlineExceeded)
		require.NoError(t, sender.SetWriteDeadline(time.Time{}))
		time.AfterFunc(5*time.Millisecond, func() { _ = sender.Close() })
		assert.ErrorIs(t, core.Do(co, sender.Send(nil)), net.ErrClosed)
	})
}

func TestSendToThePeerOutlastsEISCONN(t *testing.T) {
	testkit.Run(t, func(co *core.Co) {
		sender, receiver, path := faultyUnixgram(t, co, func(to string) error {
			if to != "" {
				return syscall.EISCONN
			}
			return nil
		})
		assert.ErrorIs(t, core.Do(co, sender.SendTo([]byte("other"), path+"2")), syscall.EISCONN)
		require.NoError(t, core.Do(co, sender.SendTo([]byte("peer"), path)))
		assertReceives(t, co, receiver, "peer")
	})
}

func TestShutdownIgnoresENOTCONNOnlyOnUnixSockets(t *testing.T) {
	local, tcp := newSocket(t, syscall.AF_UNIX), newSocket(t, syscall.AF_INET)
	assert.NoError(t, shutdownError(local, syscall.ENOTCONN))
	assert.Equal(t, syscall.EINVAL, shutdownError(local, syscall.EINVAL))
	assert.Equal(t, syscall.ENOTCONN, shutdownError(tcp, syscall.ENOTCONN))
}

func TestUnixDialNeedsNoPeerName(t *testing.T) {
	path := shortPath(t)
	ln, err := Listen("unix", path)
	require.NoError(t, err)
	defer ln.Close()
	dial := Dialer{}.direct("unix", path)
	require.NoError(t, dial.start())
	defer dial.Cancel()
	// getpeername fails on this socket, as on one whose server has closed.
	require.NoError(t, dial.finish(newSocket(t, syscall.AF_UNIX)))
	assert.Equal(t, path, dial.conn.RemoteAddr().String())
}

func TestDialWaitsOnlyWhileConnecting(t *testing.T) {
	fd := newSocket(t, syscall.AF_INET)
	assert.Equal(t, syscall.EAGAIN, connectError(fd, syscall.ENOTCONN))
	assert.ErrorIs(t, connectError(fd, syscall.EINVAL), syscall.EINVAL)
}

func TestCheckAcceptKeepsTheConnectionOnEMFILE(t *testing.T) {
	testkit.NoLeaks(t)
	path := shortPath(t)
	ln, err := Listen("unix", path)
	require.NoError(t, err)
	defer ln.Close()
	checkWithNoneFree := func() error {
		var limit syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: limit.Max}))
		defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
		return checkAccept(int(ln.fd))
	}
	assert.Equal(t, syscall.EAGAIN, checkWithNoneFree())
	require.NoError(t, syscall.Connect(newSocket(t, syscall.AF_UNIX), &syscall.SockaddrUnix{Name: path}))
	assert.Equal(t, syscall.EMFILE, checkWithNoneFree())
	assert.NoError(t, checkAccept(int(ln.fd)), "the connection still waits")
}

func TestReopenDeviceFindsItByNumber(t *testing.T) {
	alias, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer alias.Close()
	var want, got unix.Stat_t
	require.NoError(t, unix.Stat("/dev/zero", &want))
	device := uint64(want.Rdev) //nolint:unconvert // its type varies by system

	_, ok := reopenDevice(int(alias.Fd()), "/dev/nul?", device)
	assert.False(t, ok)
	fd, ok := reopenDevice(int(alias.Fd()), "/dev/[nz]???", device)
	require.True(t, ok)
	defer syscall.Close(fd)
	require.NoError(t, unix.Fstat(fd, &got))
	assert.Equal(t, want.Rdev, got.Rdev)
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	require.NoError(t, err)
	assert.Equal(t, unix.O_WRONLY|unix.O_NONBLOCK, flags&(unix.O_ACCMODE|unix.O_NONBLOCK))
}
