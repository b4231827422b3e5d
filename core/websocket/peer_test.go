package websocket

import (
	"bytes"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// A rawPeer is the other end of a Conn. It answers nothing by itself.
type rawPeer struct {
	*stream.Stream
	t     *testing.T
	co    *core.Co
	masks bool
}

func newRawPeer(t *testing.T, co *core.Co, config *Config, client bool) (*Conn, *rawPeer) {
	a, b := stream.Pair()
	return newConn(co, a, config, client), &rawPeer{stream.New(b), t, co, !client}
}

// inBothRoles runs test on a fake clock, with c as a server and as a client.
func inBothRoles(t *testing.T, config *Config, test func(t *testing.T, co *core.Co, c *Conn, peer *rawPeer)) {
	for role, client := range map[string]bool{"server": false, "client": true} {
		t.Run(role, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				inTask(t, func(co *core.Co) {
					c, peer := newRawPeer(t, co, config, client)
					defer c.Close()
					defer peer.Close()
					test(t, co, c, peer)
				})
			})
		})
	}
}

func (p *rawPeer) encode(f ws.Frame) []byte {
	if p.masks {
		f = ws.MaskFrame(f)
	}
	return ws.MustCompileFrame(f)
}

func (p *rawPeer) write(data []byte) {
	require.NoError(p.t, core.Do(p.co, p.WriteAll(data)))
	require.NoError(p.t, core.Do(p.co, p.Flush()))
}

func (p *rawPeer) send(f ws.Frame) { p.write(p.encode(f)) }

func (p *rawPeer) take(n int) []byte {
	data, err := core.Await(p.co, p.ReadExactly(n))
	require.NoError(p.t, err)
	return data
}

func (p *rawPeer) next() ws.Frame {
	head := p.take(ws.MinHeaderSize)
	h, err := ws.ReadHeader(bytes.NewReader(append(head, p.take(headerSize(head)-len(head))...)))
	require.NoError(p.t, err)
	payload := p.take(int(h.Length))
	ws.Cipher(payload, h.Mask, 0)
	return ws.Frame{Header: h, Payload: payload}
}

func (p *rawPeer) closeCode() Code {
	f := p.next()
	require.Equal(p.t, ws.OpClose, f.Header.OpCode)
	return parseClose(f.Payload).Code
}

// untilEnd returns how long the stream stays open.
func (p *rawPeer) untilEnd() time.Duration {
	start := time.Now()
	require.Error(p.t, core.Do(p.co, p.ReadAvailable()))
	return time.Since(start)
}

func (p *rawPeer) sleep(d time.Duration) { require.NoError(p.t, core.Do(p.co, core.Sleep(d))) }

// readToEnd reads c in another task.
func readToEnd(co *core.Co, c *Conn) *core.JoinHandle[core.Void] {
	return core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) (err error) {
		for err == nil {
			err = core.Do(co, c.Read())
		}
		return err
	}))
}

func liveBytes() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}
