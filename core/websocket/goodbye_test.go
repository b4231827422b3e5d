package websocket

import (
	"bytes"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestGoodbyeComesBetweenMessages(t *testing.T) {
	const grace, ms = 4 * time.Second, time.Millisecond
	request := ws.MustCompileFrame(ws.MaskFrame(ws.NewTextFrame([]byte("request"))))
	for name, c := range map[string]struct {
		before, after []byte // the stop
		work          time.Duration
		answers       int
		goodbye       time.Duration
	}{
		"idle":                     {},
		"a request in hand":        {request, nil, time.Second, 1, time.Second},
		"a request that straddles": {request[:3], request[3:], 100 * ms, 1, 100 * ms},
		"half a request":           {request[:3], nil, 0, 0, lastRequests},
		"more than a budget":       {bytes.Repeat(request, 2000), nil, 0, 2000, 0},
		"no pause":                 {bytes.Repeat(request, 100), nil, 200 * ms, 3, 600 * ms},
		"work without end":         {request, nil, time.Hour, 0, 3 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				inTask(t, func(co *core.Co) {
					conn, peer := newRawPeer(t, co, new(Config), false)
					defer conn.Close()
					handler := core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) (err error) {
						for work := core.Sleep(0); err == nil; {
							if err = core.Do(co, conn.Read()); err == nil {
								work.Reset(c.work)
								err = errors.Join(core.Do(co, work), core.Do(co, conn.WriteText("answer")))
							}
						}
						return nil
					}))
					defer handler.Abort()
					peer.write(c.before)
					assert.NoError(t, core.Do(co, core.Yield(co.Context())))

					start, answers := time.Now(), 0
					conn.leave(co.Context(), grace)
					peer.write(c.after)
					for peer.next().Header.OpCode == ws.OpText {
						answers++
					}
					assert.Equal(t, c.answers, answers)
					assert.InDelta(t, c.goodbye, time.Since(start), float64(10*ms))
				})
			})
		})
	}
}
