package wstest

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/websocket"
)

// patiently awaits a new future whenever the last one has lost to a timer.
func patiently[T any, F core.Future[T]](co *core.Co, next func() F) (T, error) {
	for {
		if v, err := core.Await(co, future.Timeout(time.Millisecond, next())); err != future.ErrTimeout {
			return v, err
		}
	}
}

func TestReadsAndWritesThatLoseLeaveTheStreamIntact(t *testing.T) {
	eachPoller(t, websocket.Config{}, func(co *core.Co, c *websocket.Conn) error {
		m, err := patiently(co, c.Read)
		for i := 0; i < 20 && err == nil; i++ {
			_, err = patiently(co, func() websocket.WriteFuture { return c.Write(m) })
		}
		return err
	}, func(s *site) {
		p, half := s.open(""), strings.Repeat("0123456789", 40_000)
		input := frame(text, half) + frame(fin, half)
		for _, piece := range []string{input[:1], input[1:1000], input[1000:500_000], input[500_000:]} {
			p.send(piece)
			time.Sleep(5 * time.Millisecond)
		}
		for range 20 {
			time.Sleep(5 * time.Millisecond)
			p.expect(ws.OpText, half+half)
		}
		assert.Equal(s, websocket.NormalClosure, p.closeCode())
	})
}

func TestPeerThatFloodsPingsAndNeverReadsCostsNoMemory(t *testing.T) {
	read := make(chan struct{}, 1)
	eachPoller(t, websocket.Config{}, func(co *core.Co, c *websocket.Conn) error {
		for {
			m, err := core.Await(co, c.Read())
			if err != nil {
				return err
			}
			if string(m.Data) == "end of flood" {
				read <- struct{}{}
			} else if err := core.Do(co, c.Write(m)); err != nil {
				return err
			}
		}
	}, func(s *site) {
		flood, other := s.open(""), s.open("")
		pings := strings.Repeat(frame(fin|ping, strings.Repeat("a", 125)), 4000)
		before := liveBytes()
		for range 30 {
			flood.send(pings)
			other.send(frame(fin|text, "still there"))
			other.expect(ws.OpText, "still there")
		}
		// A server that is still at work makes garbage while the heap is measured.
		flood.send(frame(fin|text, "end of flood"))
		<-read
		assert.Less(s, liveBytes()-before, 1<<20)
	})
}

func TestOnlyASilentPeerIsDropped(t *testing.T) {
	const interval, size = 300 * time.Millisecond, 6 << 20
	eachPoller(t, websocket.Config{PingInterval: interval, MessageLimit: size}, echo, func(s *site) {
		s.Parallel()
		silent, slow := s.open(""), s.open("")
		must(s, slow.SetReadBuffer(64<<10))
		const steps = 40
		input := frame(fin|binary, strings.Repeat("a", size))
		for i := range steps { // over four intervals
			slow.send(input[i*len(input)/steps : (i+1)*len(input)/steps])
			time.Sleep(interval / 10)
		}
		silent.expect(ws.OpPing, "")
		assert.ErrorIs(s, <-s.ended, os.ErrDeadlineExceeded)

		h, err := ws.ReadHeader(slow.r)
		for err == nil && h.OpCode == ws.OpPing { // this test may itself have been held up
			h, err = ws.ReadHeader(slow.r)
		}
		must(s, err)
		for range steps {
			_, err := io.CopyN(io.Discard, slow.r, size/steps)
			must(s, err)
			time.Sleep(interval / 10)
		}
		assert.Empty(s, s.ended)
	})
}

func TestQueuedMessagesComeBeforeTheCloseFrame(t *testing.T) {
	large := strings.Repeat("a", 8<<20)
	eachPoller(t, websocket.Config{}, func(co *core.Co, c *websocket.Conn) error {
		must(t, errors.Join(core.Do(co, c.WriteText(large)), c.Shutdown(4001, strings.Repeat("é", 100))))
		assert.Error(t, core.Do(co, c.WriteText("too late")))
		return core.Do(co, c.Read())
	}, func(s *site) {
		s.Parallel()
		p := s.open("")
		p.expect(ws.OpText, large)
		p.expect(ws.OpClose, string(ws.NewCloseFrameBody(4001, strings.Repeat("é", 61))))
		_, err := p.r.ReadByte() // it never answers
		assert.Equal(s, io.EOF, err)
		assert.ErrorIs(s, <-s.ended, os.ErrDeadlineExceeded)
	})
}

func TestHandlersEndDecidesTheCode(t *testing.T) {
	eachPoller(t, websocket.Config{}, func(co *core.Co, c *websocket.Conn) error {
		m, err := core.Await(co, c.Read())
		switch string(m.Data) {
		case "fail":
			return errors.New("a secret")
		case "ban":
			return &websocket.CloseError{Code: 4003, Reason: "banned"}
		case "panic":
			panic("a secret")
		}
		return err
	}, func(s *site) {
		for command, want := range map[string]string{"": "\x03\xe8", "fail": "\x03\xf3", "panic": "\x03\xf3", "ban": "\x0f\xa3banned"} {
			p := s.open("")
			p.send(frame(fin|text, command))
			p.expect(ws.OpClose, want)
		}
	})
}

func TestEverybodyIsToldThatTheServerIsStopping(t *testing.T) {
	eachPoller(t, websocket.Config{}, echo, func(s *site) {
		peers := []*peer{s.open(""), s.open(""), s.open("")}
		s.stop()
		for _, p := range peers {
			assert.Equal(s, websocket.GoingAway, p.closeCode())
			p.send(frame(fin|closing, "\x03\xe9"))
			assert.Equal(s, &websocket.CloseError{Code: websocket.GoingAway}, <-s.ended)
		}
	})
}

func TestRequestInHandIsAnsweredBeforeTheGoodbye(t *testing.T) {
	working := make(chan struct{}, 2)
	eachPoller(t, websocket.Config{}, func(co *core.Co, c *websocket.Conn) error {
		for {
			m, err := core.Await(co, c.Read())
			if err != nil {
				return err
			}
			working <- struct{}{}
			if err := errors.Join(core.Do(co, core.Sleep(100*time.Millisecond)), core.Do(co, c.Write(m))); err != nil {
				return err
			}
		}
	}, func(s *site) {
		p := s.open("")
		p.send(frame(fin|text, "question"))
		<-working
		s.stop()
		p.expect(ws.OpText, "question")
		assert.Equal(s, websocket.GoingAway, p.closeCode())
		p.send(frame(fin|closing, ""))
		_, err := p.r.ReadByte()
		assert.Equal(s, io.EOF, err)
	})
}

func TestClientThatNeverPausesGetsItsGoodbye(t *testing.T) {
	eachPoller(t, websocket.Config{}, func(co *core.Co, c *websocket.Conn) (err error) {
		for err == nil {
			err = errors.Join(core.Do(co, c.Read()), core.Do(co, core.Sleep(10*time.Millisecond)), core.Do(co, c.WriteText("ok")))
		}
		return err
	}, func(s *site) {
		s.Parallel()
		p := s.open("")
		p.send(strings.Repeat(frame(fin|text, ""), 10_000)) // more than the grace is enough for
		s.stop()
		f := p.next()
		for f.Header.OpCode != ws.OpClose {
			f = p.next()
		}
		assert.Equal(s, ws.NewCloseFrameBody(ws.StatusGoingAway, "the server is stopping"), f.Payload)
	})
}
