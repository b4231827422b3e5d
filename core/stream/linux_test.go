//go:build linux

package stream_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/stream"
)

func hasLargePipe() bool {
	for fd := range uintptr(256) {
		if size, _ := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0); size == 1<<20 {
			return true
		}
	}
	return false
}

func TestBulkCopyIsSplicedAndGivesItsPipeBackWhenIdle(t *testing.T) {
	testkit.NoLeaks(t)
	a, client := tcpPair(t)
	b, upstream := tcpPair(t)
	ex := testkit.NewExecutor(t)
	defer ex.Close()
	copied := core.Spawn(ex, stream.CopyBoth(a, b, time.Minute))
	go core.BlockOn(ex, copied) //nolint:errcheck // the handle has the result

	p := noise(16 << 20)
	transfer := func() {
		sent := make(chan error)
		go func() {
			_, err := client.Write(p)
			sent <- err
		}()
		assert.Eventually(t, hasLargePipe, 20*time.Second, time.Millisecond)
		got := make([]byte, len(p))
		_, err := io.ReadFull(upstream, got)
		must(t, errors.Join(err, <-sent))
		assert.True(t, bytes.Equal(p, got))
	}
	transfer()
	assert.Eventually(t, func() bool { return !hasLargePipe() }, 20*time.Second, 50*time.Millisecond)
	transfer()
	must(t, client.CloseWrite())
	_, err := upstream.Read(make([]byte, 1))
	assert.Equal(t, io.EOF, err)
	must(t, upstream.Close())
	n, err := copied.Wait()
	must(t, err)
	assert.Equal(t, stream.Copied{AToB: 2 * int64(len(p))}, n)
}

func TestCloseLingersWhileTheKernelHoldsTheReply(t *testing.T) {
	c, peer := tcpPair(t)
	reply, got := noise(512<<10), new(core.Shared[[]byte])
	time.AfterFunc(700*time.Millisecond, func() { // silent for longer than Close waits
		_, _ = peer.Write([]byte("late"))
		got.Complete(io.ReadAll(peer))
	})
	testkit.Run(t, func(co *core.Co) {
		s := stream.New(c)
		await(t, co, s.WriteAll(reply))
		must(t, s.Close())
		assert.True(t, bytes.Equal(reply, await(t, co, got)))
		must(t, peer.Close())
	})
}
