package stream_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestClosingTheSocketLosesNoOutput(t *testing.T) {
	clientConfig, serverConfig := configs(t)
	for mode := range 16 {
		secure, large, waits, closesStream := mode&1 != 0, mode&2 != 0, mode&4 != 0, mode&8 != 0
		t.Run(fmt.Sprintf("TLS=%t large=%t waits=%t closesStream=%t", secure, large, waits, closesStream), func(t *testing.T) {
			testkit.NoLeaks(t)
			ln, reply := listen(t), noise(10)
			if large {
				reply = noise(16 << 20)
			}
			defer ln.Close()
			var client net.Conn = dial(t, ln.Addr())
			var closed core.Shared[core.Void]
			var got core.Shared[[]byte]
			go func() {
				if secure {
					c := tls.Client(client, clientConfig)
					assert.NoError(t, c.Handshake())
					client = c
				}
				_, _ = closed.Wait()
				all, err := io.ReadAll(client)
				_ = client.Close()
				got.Complete(all, err)
			}()

			testkit.Run(t, func(co *core.Co) {
				defer closed.Complete(core.Void{}, nil)
				c := await(t, co, ln.Accept())
				defer c.Close()
				var conn stream.Conn = c
				if secure {
					conn = await(t, co, stream.TLSServer(c, serverConfig))
				}
				s := stream.New(conn)
				must(t, s.TryWrite(co.Context(), reply))
				if waits {
					settle(co)
				}
				if closesStream {
					must(t, s.Close())
				}
			})
			all, err := got.Wait()
			must(t, err)
			assert.True(t, bytes.Equal(reply, all))
		})
	}
}

func TestClosingTheSocketInterruptsAStalledStream(t *testing.T) {
	testkit.NoLeaks(t)
	ln := listen(t)
	defer ln.Close()
	client := dial(t, ln.Addr())
	testkit.Run(t, func(co *core.Co) {
		defer client.Close()
		c := await(t, co, ln.Accept())
		s := stream.New(c)
		read, write := core.Spawn(co.Context(), s.ReadLine()), core.Spawn(co.Context(), s.WriteAll(noise(16<<20)))
		settle(co)
		go c.Close() //nolint:errcheck // the waits show it
		assert.ErrorIs(t, core.Do(co, read), net.ErrClosed)
		assert.ErrorIs(t, core.Do(co, write), net.ErrClosed)
	})
}
