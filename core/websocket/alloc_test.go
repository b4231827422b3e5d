//go:build !race

package websocket

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestAllocNothingForABorrowedEcho(t *testing.T) {
	for _, size := range []int{64, 4 << 10, 1 << 20} {
		inTask(t, func(co *core.Co) {
			client, server := pair(co, new(Config))
			defer client.Close()
			defer server.Close()
			m, echoed := Message{Binary, make([]byte, size)}, 0
			assert.Zero(t, testing.AllocsPerRun(50, func() {
				_, _ = server.Read().Poll(co.Context()) // it goes idle
				_ = core.Do(co, client.Write(m))
				got, _ := core.Await(co, server.Read().Borrow())
				_ = core.Do(co, server.Write(got))
				got, _ = core.Await(co, client.Read().Borrow())
				echoed = len(got.Data)
			}), "size %d", size)
			assert.Equal(t, size, echoed)
		})
	}
}
