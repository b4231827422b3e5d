package stream_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

type framer func(*stream.Stream) stream.FrameFuture

var lines framer = (*stream.Stream).ReadLine

func exactly(n int) framer {
	return func(s *stream.Stream) stream.FrameFuture { return s.ReadExactly(n) }
}

func until(delim byte) framer {
	return func(s *stream.Stream) stream.FrameFuture { return s.ReadUntil(delim) }
}

func prefixed(p stream.Prefix) framer {
	return func(s *stream.Stream) stream.FrameFuture { return s.ReadPrefixed(p) }
}

func splitBy(split bufio.SplitFunc) framer {
	return func(s *stream.Stream) stream.FrameFuture { return s.ReadSplit(split) }
}

// frames reads c to its first error.
func frames(co *core.Co, c stream.Conn, limit int, next framer) (all []string, err error) {
	s := stream.New(c)
	s.SetReadLimit(limit)
	for {
		frame, err := core.Await(co, next(s))
		if err != nil {
			return all, err
		}
		all = append(all, string(frame))
	}
}

func TestFrames(t *testing.T) {
	errSplit := errors.New("bad token")
	answer := func(advance int, token []byte, err error) framer {
		return splitBy(func([]byte, bool) (int, []byte, error) { return advance, token, err })
	}
	for name, c := range map[string]struct {
		next  framer
		input string
		want  []string
		err   error
	}{
		"lines":               {lines, "a\nb\r\n\n\r\nc\rd\r\r\n", []string{"a", "b", "", "", "c\rd\r"}, io.EOF},
		"line at the limit":   {lines, "12345678\r\n123456789\n", []string{"12345678"}, stream.ErrTooLong},
		"unfinished line":     {lines, "a\nb", []string{"a"}, io.ErrUnexpectedEOF},
		"delimiter":           {until(0), "a\r\x00\x00b", []string{"a\r", ""}, io.ErrUnexpectedEOF},
		"exact":               {exactly(2), "aabb", []string{"aa", "bb"}, io.EOF},
		"unfinished exact":    {exactly(2), "aab", []string{"aa"}, io.ErrUnexpectedEOF},
		"exact over limit":    {exactly(math.MaxInt), "", nil, stream.ErrTooLong},
		"big-endian":          {prefixed(stream.Uint24BE), "\x00\x00\x02ab\x00\x00\x00", []string{"ab", ""}, io.EOF},
		"little-endian":       {prefixed(stream.Uint16LE), "\x02\x00ab\x09\x00", []string{"ab"}, stream.ErrTooLong},
		"unfinished prefix":   {prefixed(stream.Uint32BE), "\x00\x00", nil, io.ErrUnexpectedEOF},
		"prefix without body": {prefixed(stream.Uint8), "\x01", nil, io.ErrUnexpectedEOF},
		"largest prefix":      {prefixed(stream.Uint64BE), strings.Repeat("\xff", 8), nil, stream.ErrTooLong},
		"endless varint":      {prefixed(stream.Uvarint), "\x01a" + strings.Repeat("\x80", 10), []string{"a"}, stream.ErrTooLong},
		"words":               {splitBy(bufio.ScanWords), "a            bc d", []string{"a", "bc", "d"}, io.EOF},
		"word over limit":     {splitBy(bufio.ScanWords), "a 123456789 ", []string{"a"}, stream.ErrTooLong},
		"split wants more":    {answer(0, nil, nil), "a", nil, io.ErrUnexpectedEOF},
		"split fails":         {answer(0, nil, errSplit), "a", nil, errSplit},
		"final token":         {answer(1, []byte("x"), bufio.ErrFinalToken), "abc", []string{"x"}, io.EOF},
		"advance too far":     {answer(2, nil, nil), "a", nil, bufio.ErrAdvanceTooFar},
		"negative advance":    {answer(-1, nil, nil), "a", nil, bufio.ErrNegativeAdvance},
	} {
		for _, size := range []int{1, 1000} {
			inTask(t, func(co *core.Co) {
				got, err := frames(co, cut([]byte(c.input), size), 8, c.next)
				assert.Equal(t, c.want, got, name)
				assert.ErrorIs(t, err, c.err, name)
			})
		}
	}
}

func TestOversizeIsRefusedPromptlyByDefault(t *testing.T) {
	for input, next := range map[string]framer{
		"\xff\xff\xff\xff": prefixed(stream.Uint32BE),
		strings.Repeat("x", stream.DefaultReadLimit+1): lines,
		strings.Repeat("y", stream.DefaultReadLimit+1): splitBy(bufio.ScanLines),
	} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			s, peer := streams()
			core.Spawn(co.Context(), peer.WriteAll([]byte(input))) // and the stream stays open
			assert.EqualError(t, core.Do(co, next(s)), "stream: frame too long: the read limit is 1048576 bytes")
		})
	}
}

func TestPrefixReservesNoMemory(t *testing.T) {
	inTask(t, func(co *core.Co) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := frames(co, cut([]byte("\x10\x00\x00\x00abc"), 1), 1<<28, prefixed(stream.Uint32BE))
		runtime.ReadMemStats(&after)
		assert.Equal(t, io.ErrUnexpectedEOF, err)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
	})
}

// Were the line scanned or copied anew for each piece, this would move a terabyte.
func TestLongLineInSmallPiecesTakesLinearTime(t *testing.T) {
	const size = 16 << 20
	inTask(t, func(co *core.Co) {
		got, err := frames(co, cut(append(make([]byte, size), '\n'), 128), size, lines)
		assert.Equal(t, io.EOF, err)
		assert.Len(t, got[0], size)
	})
}

func TestCancelledReadLosesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		await(t, co, peer.WriteAll([]byte("he:l")))
		assert.ErrorIs(t, core.Do(co, future.Timeout(time.Second, s.ReadLine())), future.ErrTimeout)
		assert.Equal(t, 4, s.Buffered())
		assert.Equal(t, "he", string(await(t, co, s.ReadUntil(':'))), "another delimiter is sought from the start")
		await(t, co, peer.WriteAll([]byte("lo\n")))
		assert.Equal(t, "llo", string(await(t, co, s.ReadLine())))
	})
}

func TestPeekDiscardAndRead(t *testing.T) {
	inTask(t, func(co *core.Co) {
		const skipped = 3 * stream.DefaultReadLimit
		s := stream.New(cut([]byte("head"+strings.Repeat("-", skipped)+"tail."), 3, 100_000))
		assert.Equal(t, "head", string(await(t, co, s.Peek(4))))
		assert.Equal(t, "he", string(await(t, co, s.ReadExactly(2))))
		assert.Empty(t, await(t, co, s.ReadExactly(0)))
		assert.ErrorContains(t, core.Do(co, s.Peek(-1)), "negative")
		s.Discard(2 + skipped)
		p := make([]byte, 4)
		assert.Equal(t, "tail", string(p[:await(t, co, s.Read(p))]))
		s.Discard(2)
		assert.Equal(t, io.ErrUnexpectedEOF, core.Do(co, s.ReadAvailable()))
	})
}

func TestFrameOutlivesOtherWaitsAndShowsNoOtherBytes(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		s, peer := streams()
		await(t, co, peer.WriteAll([]byte("kept\nborrowed\n")))
		kept := await(t, co, s.ReadLine())
		borrowed := await(t, co, s.ReadLine().Borrow())
		assert.Equal(t, len(borrowed), cap(borrowed))

		others := func() {
			_, _ = frames(co, cut(bytes.Repeat([]byte("secret\n"), 1000), 100), 100, lines)
		}
		await(t, co, s.WriteAll([]byte("reply")))
		others()
		assert.Equal(t, "borrowed", string(borrowed))
		must(t, s.Close())
		others()
		assert.NotContains(t, string(borrowed), "secret")
		assert.Equal(t, "kept", string(kept))
		assert.Equal(t, net.ErrClosed, core.Do(co, s.ReadLine()))
	})
}

func TestSecondReaderIsWokenForBufferedFrames(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		c := &stalled{}
		s := stream.New(c)
		other := core.Spawn(co.Context(), s.ReadLine())
		settle(co)
		c.input = "a\nb\n" // taken before the Conn could wake anybody
		assert.Equal(t, "a", string(await(t, co, s.ReadLine())))
		assert.Equal(t, "b", string(await(t, co, other)))
	})
}

// stalled gives its input once, and never wakes a reader.
type stalled struct {
	script
	input string
}

func (s *stalled) PollRead(_ *core.Context, p []byte) (int, error) {
	if s.input == "" {
		return 0, core.ErrPending
	}
	n := copy(p, s.input)
	s.input = s.input[n:]
	return n, nil
}

func TestFramesAreTheCallersToKeep(t *testing.T) {
	for _, f := range framers {
		inTask(t, func(co *core.Co) {
			s := stream.New(cut(bytes.Repeat([]byte("\x00\x02ab\n\x01\x00\x00\x00"), 20_000), 4096))
			var kept, copies [][]byte
			for frame, err := core.Await(co, f.next(s)); err == nil; frame, err = core.Await(co, f.next(s)) {
				kept, copies = append(kept, frame), append(copies, bytes.Clone(frame))
			}
			assert.True(t, slices.EqualFunc(copies, kept, bytes.Equal))
		})
	}
}
