package taskdebug_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/taskdebug"
)

func TestServerHandlerCountsAllWorkersTogether(t *testing.T) {
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := server.New(pollerkit.NewPoll, server.WithWorkers(2))
	server.HandleWorkers(s, ln, func(w *server.Worker) func(*netio.Conn) task {
		return func(c *netio.Conn) task {
			return core.AsyncVoid(func(co *core.Co) error {
				if err := core.Do(co, c.WriteAll([]byte("!"))); err != nil {
					return err
				}
				return core.Do(co, future.Select2(nil, future.Timeout(time.Hour, c.Read(make([]byte, 1))), w.Stopping()))
			})
		}
	})
	h, early := taskdebug.ServerHandler(s), httptest.NewRecorder()
	h.ServeHTTP(early, httptest.NewRequestWithContext(t.Context(), "GET", "/", nil))
	assert.Equal(t, http.StatusServiceUnavailable, early.Code)

	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	defer func() { stop(); assert.NoError(t, <-ended) }()
	for range 6 {
		c, err := net.Dial("tcp", ln.Addr().String())
		require.NoError(t, err)
		defer c.Close()
		_, err = io.ReadFull(c, make([]byte, 1))
		require.NoError(t, err)
	}

	dump := get(t, h)
	assert.Regexp(t, `6 tasks waiting for .*
    taskdebug_test.TestServerHandler.* \(server_test.go:\d+\)
      a select of
        with a time limit
          a read
        the server to stop
`, dump)
	assert.NotContains(t, dump, "forgotten")
	assert.NotContains(t, dump, "missing")
}
