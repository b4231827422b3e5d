//go:build unix || windows

package future_test

import (
	"io"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func withPoller(t *testing.T) core.Option {
	p, err := pollerkit.NewPoll()
	require.NoError(t, err)
	return core.WithPoller(p)
}

func TestAJoinThatFailsAfterADialLeaksNoDescriptor(t *testing.T) {
	type dial = core.Future[*netio.Conn]
	for name, join := range map[string]func(a, b dial) core.Future[int]{
		"Join":    func(a, b dial) core.Future[int] { return discard(future.Join(a, b)) },
		"JoinAll": func(a, b dial) core.Future[int] { return discard(future.JoinAll([]dial{a, b})) },
	} {
		t.Run(name, func(t *testing.T) {
			ln, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer ln.Close()
			blockOn(t, func(co *core.Co) {
				// The join's waker stays behind in this, as it would in a server's "stopping".
				failure := new(core.Shared[*netio.Conn])
				defer runtime.KeepAlive(failure)
				dialed := future.Map(netio.Dial("tcp", ln.Addr().String()), func(c *netio.Conn) (*netio.Conn, error) {
					failure.Complete(nil, errBoom)
					return c, nil
				})
				require.Same(t, errBoom, core.Do(co, join(dialed, failure)))

				// The peer sees the end only when the descriptor is closed.
				peer, err := ln.Accept()
				require.NoError(t, err)
				defer peer.Close()
				ended := make(chan error, 1)
				go func() {
					_, err := peer.Read(make([]byte, 1))
					ended <- err
				}()
				require.Eventually(t, func() bool {
					runtime.GC()
					return len(ended) > 0
				}, 20*time.Second, time.Millisecond)
				assert.Equal(t, io.EOF, <-ended)
			}, withPoller(t))
		})
	}
}

func TestAReadThatTimesOutLosesNothing(t *testing.T) {
	r, w, err := netio.Pipe()
	require.NoError(t, err)
	defer r.Close()
	defer w.Close()
	blockOn(t, func(co *core.Co) {
		buf := make([]byte, 8)
		_, err := core.Await(co, future.Timeout(time.Millisecond, r.Read(buf)))
		require.Equal(t, future.ErrTimeout, err)
		both, err := core.Await(co, future.Join(future.Timeout(time.Minute, r.Read(buf)), w.WriteAll([]byte("hi"))))
		require.NoError(t, err)
		assert.Equal(t, "hi", string(buf[:both.First]))
	}, withPoller(t))
}

func TestSelectLoopKeepsUpWithAProducerOnItsExecutor(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		const burst = 20_000
		inbox, outbox := tasksync.NewChan[[]byte](burst), tasksync.NewChan[[]byte](256)
		for range burst {
			assert.NoError(t, inbox.TrySend(make([]byte, 1000)))
		}
		producer := core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) (err error) {
			defer outbox.Close()
			for i := 0; i < burst && err == nil; i++ {
				m, _ := core.Await(co, inbox.Recv())
				err = outbox.TrySend(m)
			}
			return err
		}))
		c, _ := stream.Pair()
		s, heartbeat, sel := stream.New(c), core.NewInterval(time.Minute), new(future.Selector)
		s.SetHighWater(64 << 20)
		for {
			won, err := core.Await(co, future.Select3(sel, s.ReadLine(), outbox.Recv(), heartbeat.Tick()))
			if err != nil {
				break
			}
			assert.NoError(t, core.Do(co, s.WriteAll(won.Second)))
		}
		assert.NoError(t, core.Do(co, producer))
	})
}
