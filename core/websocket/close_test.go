package websocket

import (
	"bytes"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

// eachWayToClose runs test once the peer has read the close frame.
func eachWayToClose(t *testing.T, test func(t *testing.T, co *core.Co, peer *rawPeer)) {
	for name, way := range map[string]func(co *core.Co, c *Conn, peer *rawPeer) error{
		"Close":    func(_ *core.Co, c *Conn, _ *rawPeer) error { return c.Close() },
		"Shutdown": func(co *core.Co, c *Conn, _ *rawPeer) error { readToEnd(co, c); return c.Shutdown(4000, "") },
		"Close inside a frame": func(co *core.Co, c *Conn, peer *rawPeer) error {
			frame := peer.encode(ws.NewBinaryFrame([]byte("\x88\x00\x88\x00")))
			peer.write(frame[:len(frame)-2])
			defer peer.write(frame[len(frame)-2:])
			assert.Equal(peer.t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, c.Read())))
			return c.Close()
		},
		"bad text": func(co *core.Co, c *Conn, peer *rawPeer) error {
			peer.send(ws.NewTextFrame([]byte("\xff")))
			assert.ErrorContains(peer.t, core.Do(co, c.Read()), "1007")
			return nil
		},
		"too big": func(co *core.Co, c *Conn, peer *rawPeer) error {
			peer.send(ws.NewBinaryFrame(make([]byte, 20_000)))
			assert.ErrorContains(peer.t, core.Do(co, c.Read()), "1009")
			return c.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBothRoles(t, &Config{MessageLimit: 1000}, func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer) {
				require.NoError(t, core.Do(co, c.WriteText("last")))
				require.NoError(t, way(co, c, peer))
				assert.Equal(t, "last", string(peer.next().Payload))
				peer.closeCode()
				test(t, co, peer)
			})
		})
	}
}

func TestStreamEndsOnlyWithThePeersAnswer(t *testing.T) {
	eachWayToClose(t, func(t *testing.T, co *core.Co, peer *rawPeer) {
		for range 3 {
			peer.send(ws.NewTextFrame([]byte("crossing")))
			peer.send(ws.NewPingFrame(nil))
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Second, peer.ReadAvailable())))
		}
		peer.send(ws.NewCloseFrame(nil))
		assert.Zero(t, peer.untilEnd())
	})
}

func TestWaitForASilentPeerEnds(t *testing.T) {
	eachWayToClose(t, func(t *testing.T, _ *core.Co, peer *rawPeer) {
		assert.InDelta(t, closeTimeout, peer.untilEnd(), float64(time.Second))
	})
}

func TestWaitForAPeerThatOnlySendsEnds(t *testing.T) {
	eachWayToClose(t, func(t *testing.T, co *core.Co, peer *rawPeer) {
		start := time.Now()
		for core.Do(co, future.Timeout(time.Second, peer.ReadAvailable())) == future.ErrTimeout && time.Since(start) < time.Hour {
			_ = core.Do(co, peer.WriteAll(peer.encode(ws.NewTextFrame(nil)))) // the last may come too late
		}
		assert.InDelta(t, closeLimit, time.Since(start), float64(2*time.Second))
	})
}

func TestSlowPeerGetsEverythingAfterClose(t *testing.T) {
	const size, piece = 1 << 20, 32 << 10
	inBothRoles(t, new(Config), func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer) {
		require.NoError(t, core.Do(co, c.Write(Message{Binary, make([]byte, size)})))
		require.NoError(t, c.Close())
		assert.Equal(t, net.ErrClosed, core.Do(co, c.Read()))
		peer.take(headerSize(peer.take(ws.MinHeaderSize)) - ws.MinHeaderSize)
		for range size / piece {
			peer.sleep(closeTimeout)
			peer.take(piece)
		}
		assert.Equal(t, NormalClosure, peer.closeCode())
	})
}

func TestSlowReaderGetsWhatCameBeforeTheAnswer(t *testing.T) {
	inBothRoles(t, new(Config), func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer) {
		require.NoError(t, c.Shutdown(4000, ""))
		for range 3 {
			peer.send(ws.NewTextFrame(nil))
		}
		peer.send(ws.NewCloseFrame(ws.NewCloseFrameBody(4000, "")))
		for range 3 {
			peer.sleep(closeTimeout + time.Second)
			require.NoError(t, core.Do(co, c.Read()))
		}
		assert.Equal(t, &CloseError{Code: 4000}, core.Do(co, c.Read()))
	})
}

func TestReadsStillYieldWhenTheAnswerIsDue(t *testing.T) {
	inBothRoles(t, new(Config), func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer) {
		require.NoError(t, c.Shutdown(4000, ""))
		peer.sleep(2 * closeTimeout)
		const messages = 8000
		peer.write(bytes.Repeat(peer.encode(ws.NewTextFrame(nil)), messages))
		var err error
		for read := 0; err == nil; read++ {
			require.Less(t, read, messages, "in one poll")
			_, err = c.Read().Poll(co.Context())
		}
		assert.Equal(t, core.ErrPending, err)
	})
}

// A lastMoment Conn has input only for a last try, like a socket whose event is not in yet.
type lastMoment struct {
	stream.Conn
	frame []byte
}

func (l lastMoment) PollRead(cx *core.Context, p []byte) (int, error) {
	if !cx.InLastTry() {
		return 0, core.ErrPending
	}
	return copy(p, l.frame), nil
}

func TestLastTriesCountAgainstTheBudget(t *testing.T) {
	inTask(t, func(co *core.Co) {
		a, _ := stream.Pair()
		c := newConn(co, lastMoment{a, ws.MustCompileFrame(ws.NewTextFrame(nil))}, new(Config), true)
		c.set(answerDue)
		var err error
		for read := 0; err == nil; read++ {
			require.Less(t, read, 200, "in one poll")
			_, err = c.Read().Poll(co.Context())
		}
		assert.Equal(t, core.ErrPending, err)
	})
}

func TestSkipperFindsTheCloseFrameHoweverItIsCut(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		input, _ := conversation(r)
		var s frameSkipper
		for len(input) > 0 {
			n := min(len(input), 1+r.IntN([]int{3, 300, 30_000}[seed%3]))
			require.Equal(t, n == len(input), s.skip(input[:n]), "seed %d", seed)
			input = input[n:]
		}
	}
}
