//go:build unix

package stream_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestStreamOnAPipe(t *testing.T) {
	testkit.NoLeaks(t)
	r, w, err := netio.Pipe()
	must(t, err)
	defer r.Close()
	testkit.Run(t, func(co *core.Co) {
		s, p := stream.New(w), noise(1<<20)
		must(t, s.TryWrite(co.Context(), p))
		must(t, s.Close())
		assert.True(t, bytes.Equal(p, await(t, co, readAll(stream.New(r)))))
	})
}
