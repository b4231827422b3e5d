package netio

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

func TestCloseWaitsOutACallInFlight(t *testing.T) {
	ln, err := Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.True(t, ln.acquire(shortUse))
	time.AfterFunc(10*time.Millisecond, func() { ln.release(shortUse) })
	require.NoError(t, ln.Close())
	_, err = sock.Getsockname(int(ln.fd))
	assert.ErrorIs(t, sock.Portable(err), syscall.EBADF)
}
