//go:build unix

package server_test

import (
	"errors"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServerOutlastsRunningOutOfDescriptors(t *testing.T) {
	r := start(t, untilInput)
	r.readByte(r.dial())

	var clients []int
	for range 5 {
		fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		require.NoError(t, err)
		clients = append(clients, fd)
	}
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	restore := func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }
	defer restore()
	// Stdin, stdout and stderr fill the table; poll(2) needs a limit of at least its list's length.
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: limit.Max}))
	to := &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: r.ln.Addr().(*net.TCPAddr).Port}
	for _, fd := range clients {
		require.NoError(t, syscall.Connect(fd, to))
	}
	require.Eventually(t, func() bool { return r.log.Count("too many open files") > 0 }, 20*time.Second, time.Millisecond)
	time.Sleep(100 * time.Millisecond) // several more tries
	restore()

	for _, fd := range clients { // no new connection comes to prompt the server
		f := os.NewFile(uintptr(fd), "client")
		_, err := f.Read(make([]byte, 1))
		require.NoError(t, errors.Join(err, f.Close()))
	}
	assert.Equal(t, 1, r.log.Count("cannot accept"))
}
