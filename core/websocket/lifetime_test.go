//go:build unix

package websocket

import (
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestLargeMessageLeavesNoBuffer(t *testing.T) {
	large := appendMessage(nil, Message{Binary, make([]byte, 1<<20)}, true, true)
	for name, after := range map[string]string{"no further read": "", "the start of a frame": "\x82", "an empty fragment": "\x02\x80mask"} {
		inTask(t, func(co *core.Co) {
			before := liveBytes()
			for range 10 {
				client, server := pair(co, &Config{Compress: true})
				defer client.Close()
				defer server.Close()
				require.NoError(t, stream.New(client.conn).TryWrite(co.Context(), append(large, after...)))
				require.NoError(t, core.Do(co, server.Read()))
				if after != "" {
					require.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Millisecond, server.Read())))
				}
			}
			require.NoError(t, core.Do(co, core.Yield(co.Context())))
			assert.Less(t, liveBytes()-before, 500_000, name)
		})
	}
}

func TestCloseHandshakeEndsThoughThePeerKeepsSending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inTask(t, func(co *core.Co) {
			client, server := pair(co, new(Config))
			defer client.Close()
			start, err := time.Now(), server.Shutdown(PolicyViolation, "")
			for err == nil && time.Since(start) < time.Minute { // no read has to wait
				require.NoError(t, core.Do(co, client.WriteText("more")))
				require.NoError(t, core.Do(co, core.Sleep(100*time.Millisecond)))
				err = core.Do(co, server.Read())
			}
			assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
			assert.InDelta(t, closeLimit.Seconds(), time.Since(start).Seconds(), 1)
		})
	})
}

func TestCancelledHandshakeClosesItsConnection(t *testing.T) {
	for _, polled := range []bool{false, true} {
		inTask(t, func(co *core.Co) {
			a, b := stream.Pair()
			f := new(Config).Handshake(a, "ws://example.com")
			if polled {
				_, err := f.Poll(co.Context())
				require.Equal(t, core.ErrPending, err)
			}
			core.Cancel(f)
			var err error
			for err == nil {
				_, err = b.PollRead(co.Context(), make([]byte, 1000))
			}
			assert.Equal(t, io.EOF, err, "polled: %v", polled)
		})
	}
}
