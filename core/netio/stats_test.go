package netio_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
)

func TestStatsCountQueuedBytesUntilTheyLeave(t *testing.T) {
	sent, peer := pair(t)
	aborted, _ := pair(t)
	testkit.Run(t, func(co *core.Co) {
		ex := co.Context().Executor()
		assert.NoError(t, sent.TryWrite(co.Context(), make([]byte, 16<<20)))
		assert.NoError(t, aborted.TryWriteShared(co.Context(), make([]byte, 16<<20)))
		settle(co)
		queued := sent.Unsent().Queued + aborted.Unsent().Queued
		assert.Greater(t, queued, 16<<20)
		assert.EqualValues(t, queued, ex.Stats().QueuedBytes)

		assert.NoError(t, aborted.Abort())
		go io.Copy(io.Discard, peer) //nolint:errcheck // the flush shows it
		await(t, co, sent.Flush())
		assert.Zero(t, ex.Stats().QueuedBytes)
	})
}
