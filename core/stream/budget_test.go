package stream_test

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestLoopsThatStayInTheBufferYield(t *testing.T) {
	stuck := func([]byte, bool) (int, []byte, error) { return 0, []byte{}, nil }
	for name, step := range map[string]func(*core.Co, *stream.Stream) error{
		"peek":  func(co *core.Co, s *stream.Stream) error { return core.Do(co, s.Peek(1)) },
		"split": func(co *core.Co, s *stream.Stream) error { return core.Do(co, s.ReadSplit(stuck)) },
		"write": func(co *core.Co, s *stream.Stream) error { return core.Do(co, s.WriteAll(nil)) },
	} {
		inTask(t, func(co *core.Co) {
			s, ran := stream.New(&stalled{input: "x"}), false
			spawn(co, func(*core.Co) error { ran = true; return nil })
			for range 10_000 {
				must(t, step(co, s))
			}
			assert.True(t, ran, name)
		})
	}
}

func TestFanOutIsNotFullForLackOfBudget(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		for range 500 {
			s, _ := streams()
			s.SetHighWater(100)
			for range 5 {
				must(t, s.TryWrite(co.Context(), make([]byte, 100)))
			}
		}
		s, _ := streams()
		s.SetHighWater(100)
		for i := 0; s.TryWrite(co.Context(), make([]byte, 100)) == nil; i++ {
			assert.Less(t, i, 1000, "the backlog is still bounded")
		}
	})
}

func TestEndlessTrafficLeavesOtherTasksTheirTurn(t *testing.T) {
	inTask(t, func(co *core.Co) {
		s, peer := streams()
		writer := spawn(co, func(co *core.Co) (err error) {
			for line := bytes.Repeat([]byte("x\n"), 100); err == nil; {
				err = core.Do(co, s.WriteAll(line))
			}
			return err
		})
		reader := spawn(co, func(co *core.Co) (err error) {
			for err == nil {
				err = core.Do(co, peer.ReadLine())
			}
			return err
		})
		settle(co)
		must(t, peer.Close())
		assert.Equal(t, io.ErrClosedPipe, core.Do(co, writer))
		assert.Equal(t, net.ErrClosed, core.Do(co, reader))
	})
}
