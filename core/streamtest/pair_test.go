package streamtest_test

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/streamtest"
)

var rough = streamtest.Faults{ShortReads: true, ShortWrites: true, Delay: time.Second}

func noise(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return p
}

// A transfer is what one end's reads or writes moved, and how they ended.
type transfer struct {
	data   []byte
	sizes  []int
	pauses []time.Duration // before each piece
	err    error
}

// record repeats a read or a write until it fails. A restless one is also polled
// without a reason.
func record(restless bool, move func(cx *core.Context, done int) ([]byte, error)) core.Future[transfer] {
	var t transfer
	last, tick := time.Now(), core.Sleep(0)
	return core.PollFunc[transfer](func(cx *core.Context) (transfer, error) {
		for {
			piece, err := move(cx, len(t.data))
			if err == core.ErrPending {
				if restless {
					tick.Reset(100 * time.Millisecond)
					_, _ = tick.Poll(cx)
				}
				return transfer{}, err
			} else if t.err = err; err != nil {
				tick.Stop()
				return t, nil
			}
			t.data, t.sizes, t.pauses = append(t.data, piece...), append(t.sizes, len(piece)), append(t.pauses, time.Since(last))
			last = time.Now()
		}
	})
}

func readAll(c stream.Conn, restless bool) core.Future[transfer] {
	buf := make([]byte, 8<<10)
	return record(restless, func(cx *core.Context, _ int) ([]byte, error) {
		n, err := c.PollRead(cx, buf)
		return buf[:n], err
	})
}

// writeAll ends with io.EOF if all went well.
func writeAll(c stream.Conn, p []byte, restless bool) core.Future[transfer] {
	return record(restless, func(cx *core.Context, done int) ([]byte, error) {
		if done == len(p) {
			return nil, cmp.Or(c.CloseWrite(), io.EOF)
		}
		n, err := c.PollWrite(cx, p[done:])
		return p[done : done+n], err
	})
}

type exchanged struct{ reads, writes, peerReads, peerWrites transfer }

// exchange sends p each way at once.
func exchange(t *testing.T, co *core.Co, conn, peer stream.Conn, p []byte, restless bool) exchanged {
	defer conn.Close()
	defer peer.Close()
	all, err := core.Await(co, future.JoinAll([]core.Future[transfer]{
		writeAll(peer, p, restless), readAll(conn, restless), writeAll(conn, p, restless), readAll(peer, restless),
	}))
	require.NoError(t, err)
	return exchanged{all[1], all[2], all[3], all[0]}
}

func TestNoFaults(t *testing.T) {
	streamtest.Run(t, 5, func(t *testing.T, co *core.Co, seed uint64) error {
		conn, peer := streamtest.Pair(seed, streamtest.Faults{})
		x, whole := exchange(t, co, conn, peer, noise(100), false), transfer{noise(100), []int{100}, []time.Duration{0}, io.EOF}
		assert.Equal(t, exchanged{whole, whole, whole, whole}, x)
		return nil
	})
}

func TestShortAndDelayedPiecesLoseNothing(t *testing.T) {
	p := noise(300 << 10)
	streamtest.Run(t, 10, func(t *testing.T, co *core.Co, seed uint64) error {
		conn, peer := streamtest.Pair(seed, rough)
		x := exchange(t, co, conn, peer, p, false)
		assert.Equal(t, p, x.peerReads.data)
		for _, faulty := range []transfer{x.reads, x.writes} {
			assert.Equal(t, p, faulty.data)
			assert.Equal(t, io.EOF, faulty.err)
			assert.Contains(t, faulty.sizes, 1)
			assert.NotContains(t, faulty.sizes, 0)
			assert.Contains(t, faulty.pauses, time.Duration(0))
			assert.InDelta(t, 0.75, slices.Max(faulty.pauses).Seconds(), 0.25)
		}
		return nil
	})
}

func TestASeedRepeatsHoweverOftenItIsPolled(t *testing.T) {
	seen := map[string]bool{}
	streamtest.Run(t, 20, func(t *testing.T, co *core.Co, seed uint64) error {
		faults := rough
		faults.StallWithin, faults.StallFor, faults.ResetWithin = 1000, time.Minute, 2000
		var runs [2]exchanged
		for i := range runs {
			conn, peer := streamtest.Pair(seed, faults)
			runs[i] = exchange(t, co, conn, peer, noise(1000), i == 1)
		}
		assert.Equal(t, runs[0], runs[1])
		pieces := fmt.Sprint(runs[0].reads.sizes, runs[0].writes.sizes)
		assert.False(t, seen[pieces], "another seed had the same pieces")
		seen[pieces] = true
		return nil
	})
}

func TestResetComesAtEveryByteOfEachDirection(t *testing.T) {
	seen := map[string]bool{}
	streamtest.Run(t, 100, func(t *testing.T, co *core.Co, seed uint64) error {
		conn, peer := streamtest.Pair(seed, streamtest.Faults{ResetWithin: 4})
		p, s := noise(4), stream.New(peer)
		require.NoError(t, core.Do(co, s.WriteAll(p)))
		require.NoError(t, s.CloseWrite())
		moved, _ := core.Await(co, readAll(conn, false))
		direction := "input"
		if moved.err == io.EOF {
			moved, _ = core.Await(co, writeAll(conn, p, false))
			direction = "output"
		}
		require.ErrorIs(t, moved.err, syscall.ECONNRESET)
		assert.ErrorContains(t, moved.err, fmt.Sprintf("after %d bytes of %s", len(moved.data), direction))
		seen[moved.err.Error()] = true
		for _, c := range []stream.Conn{conn, peer} {
			s := stream.New(c)
			assert.Same(t, moved.err, core.Do(co, s.ReadLine()))
			assert.Same(t, moved.err, core.Do(co, s.WriteAll(p)))
			assert.Same(t, moved.err, core.Do(co, s.Flush()))
		}
		return cmp.Or(conn.Close(), peer.Close())
	})
	assert.Len(t, seen, 8)
}

func TestStallStopsOneDirection(t *testing.T) {
	stalled := map[bool]int{}
	streamtest.Run(t, 20, func(t *testing.T, co *core.Co, seed uint64) error {
		faults, p := streamtest.Faults{StallWithin: 100}, noise(200<<10)
		conn, peer := streamtest.Pair(seed, faults)
		deadline := time.Now().Add(time.Hour)
		require.NoError(t, cmp.Or(conn.SetDeadline(deadline), peer.SetDeadline(deadline)))
		x := exchange(t, co, conn, peer, p, false)
		reader, writer, other := x.reads, x.peerWrites, x.peerReads
		if stalled[x.reads.err == io.EOF]++; x.reads.err == io.EOF {
			reader, writer, other = x.peerReads, x.writes, x.reads
		}
		assert.Less(t, len(reader.data), 100)
		assert.Equal(t, os.ErrDeadlineExceeded, reader.err)
		assert.Equal(t, os.ErrDeadlineExceeded, writer.err)
		assert.Equal(t, p, other.data)
		assert.Zero(t, time.Since(deadline))

		faults.StallFor = time.Minute
		conn, peer = streamtest.Pair(seed, faults)
		x = exchange(t, co, conn, peer, p, false)
		assert.Equal(t, p, x.reads.data)
		assert.Equal(t, p, x.peerReads.data)
		assert.Equal(t, time.Minute, time.Since(deadline))
		return nil
	})
	assert.Len(t, stalled, 2)
}

func TestCloseAndDeadlineEndADelay(t *testing.T) {
	for want, end := range map[error]func(stream.Conn) error{
		net.ErrClosed:          stream.Conn.Close,
		os.ErrDeadlineExceeded: func(c stream.Conn) error { return c.SetDeadline(time.Now()) },
	} {
		streamtest.Run(t, 5, func(t *testing.T, co *core.Co, seed uint64) error {
			conn, peer := streamtest.Pair(seed, streamtest.Faults{ShortReads: true, ShortWrites: true, Delay: 1000 * time.Hour})
			start := time.Now()
			time.AfterFunc(time.Second, func() { assert.NoError(t, cmp.Or(end(conn), peer.SetReadDeadline(time.Now()))) })
			x := exchange(t, co, conn, peer, noise(60<<10), false)
			assert.Equal(t, want, x.reads.err)
			assert.Equal(t, want, x.writes.err)
			assert.Equal(t, time.Second, time.Since(start))
			return nil
		})
	}
}

func TestWritesOfSeveralTasksStayWhole(t *testing.T) {
	streamtest.Run(t, 20, func(t *testing.T, co *core.Co, seed uint64) error {
		conn, peer := streamtest.Pair(seed, rough)
		s := stream.New(conn)
		got := core.Spawn(co.Context(), readAll(peer, false))
		var writers future.Group[int]
		defer writers.Close()
		var want []string
		for i := range 12 {
			line := strings.Repeat(string(rune('a'+i)), 100<<i)
			want = append(want, line)
			if p := []byte(line + "\n"); i == 0 {
				require.NoError(t, s.TryWrite(co.Context(), p))
			} else {
				writers.Spawn(co.Context(), s.WriteAll(p))
			}
		}
		require.NoError(t, core.Do(co, writers.Join()))
		require.NoError(t, s.Close())
		all, err := core.Await(co, got)
		assert.ElementsMatch(t, want, strings.Fields(string(all.data)))
		return err
	})
}

func TestNegativeFaultsPanic(t *testing.T) {
	for _, f := range []streamtest.Faults{{Delay: -1}, {StallWithin: -1}, {StallFor: -1}, {ResetWithin: -1}} {
		assert.Panics(t, func() { streamtest.Pair(0, f) })
	}
}
