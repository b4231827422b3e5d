//go:build race

package stream_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestReleasedFrameIsPoisoned(t *testing.T) {
	inTask(t, func(co *core.Co) {
		s := stream.New(cut([]byte("ab\n"), 3))
		frame := await(t, co, s.ReadLine().Borrow())
		assert.Equal(t, io.EOF, core.Do(co, s.ReadLine()))
		assert.Equal(t, "\xdb\xdb", string(frame))
	})
}
