package stream_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"flag"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// A model finds the first frame of a whole input, and returns what follows it.
type model func(data []byte, limit int) (frame, rest []byte, err error)

func lineModel(data []byte, limit int) (frame, rest []byte, err error) {
	frame, rest, found := bytes.Cut(data, []byte("\n"))
	if frame = bytes.TrimSuffix(frame, []byte("\r")); len(frame) > limit {
		return nil, nil, stream.ErrTooLong
	} else if !found {
		return nil, nil, io.ErrUnexpectedEOF
	}
	return frame, rest, nil
}

func prefixModel(read func(*bytes.Reader) (uint64, error)) model {
	return func(data []byte, limit int) (frame, rest []byte, err error) {
		r := bytes.NewReader(data)
		switch size, err := read(r); {
		case err == io.ErrUnexpectedEOF:
			return nil, nil, err
		case err != nil || size > uint64(limit):
			return nil, nil, stream.ErrTooLong
		case size > uint64(r.Len()):
			return nil, nil, io.ErrUnexpectedEOF
		default:
			data = data[len(data)-r.Len():]
			return data[:size], data[size:], nil
		}
	}
}

func fixed[N uint8 | uint16 | uint32](order binary.ByteOrder) model {
	return prefixModel(func(r *bytes.Reader) (uint64, error) {
		var n N
		err := binary.Read(r, order, &n)
		return uint64(n), err
	})
}

var framers = []struct {
	next  framer
	model model // nil to compare with the uncut input only
}{
	{lines, lineModel},
	{prefixed(stream.Uint8), fixed[uint8](binary.BigEndian)},
	{prefixed(stream.Uint16BE), fixed[uint16](binary.BigEndian)},
	{prefixed(stream.Uint32LE), fixed[uint32](binary.LittleEndian)},
	{prefixed(stream.Uvarint), prefixModel(func(r *bytes.Reader) (uint64, error) { return binary.ReadUvarint(r) })},
	{until(0), nil},
	{exactly(3), nil},
	{splitBy(bufio.ScanLines), nil},
}

func checkCutting(t require.TestingT, data []byte, sizes []int, limit int) {
	inTask(t, func(co *core.Co) {
		for i, f := range framers {
			want, wantErr := frames(co, cut(data, len(data)), limit, f.next)
			got, err := frames(co, cut(data, sizes...), limit, f.next)
			require.Equal(t, want, got, "framer %d", i)
			require.Equal(t, wantErr, err, "framer %d", i)
			if f.model == nil {
				continue
			}
			want, wantErr = nil, io.EOF
			for rest := data; len(rest) > 0; {
				var frame []byte
				var failure error
				if frame, rest, failure = f.model(rest, limit); failure != nil {
					wantErr = failure
					break
				}
				want = append(want, string(frame))
			}
			require.Equal(t, want, got, "framer %d", i)
			require.ErrorIs(t, err, wantErr, "framer %d", i)
		}
	})
}

func TestAnyCuttingGivesTheSameFrames(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		for range rapid.IntRange(0, 30).Draw(t, "runs") {
			b := rapid.SampledFrom([]byte("\x00\x01\x02\r\n\x80a")).Draw(t, "byte")
			data = append(data, bytes.Repeat([]byte{b}, rapid.SampledFrom([]int{1, 1, 1, 2, 9, 700}).Draw(t, "run"))...)
		}
		sizes := rapid.SliceOfN(rapid.IntRange(1, 5000), 1, 5).Draw(t, "sizes")
		checkCutting(t, data, sizes, rapid.SampledFrom([]int{0, 2, 9, 700, 1 << 20}).Draw(t, "limit"))
	})
}

func FuzzFramers(f *testing.F) {
	f.Add([]byte("one\r\ntwo\n\x00three"), uint8(0), uint8(3), uint16(5))
	f.Add([]byte("\x00\x02ab\x00\x00\x81\x01"), uint8(1), uint8(0), uint16(300))
	f.Fuzz(func(t *testing.T, data []byte, a, b uint8, limit uint16) {
		checkCutting(t, data, []int{1 + int(a), 1 + int(b)}, int(limit))
	})
}

func TestPrefixesRoundTrip(t *testing.T) {
	for prefix, header := range map[stream.Prefix]string{
		stream.Uint16BE: "\x01\x02", stream.Uint24BE: "\x00\x01\x02", stream.Uint32BE: "\x00\x00\x01\x02",
		stream.Uint16LE: "\x02\x01", stream.Uint24LE: "\x02\x01\x00", stream.Uint32LE: "\x02\x01\x00\x00",
		stream.Uint64BE: "\x00\x00\x00\x00\x00\x00\x01\x02", stream.Uint64LE: "\x02\x01\x00\x00\x00\x00\x00\x00",
		stream.Uvarint: "\x82\x02",
	} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			s, peer := streams()
			body := noise(0x102)
			require.ErrorIs(t, core.Do(co, s.WritePrefixed(stream.Uint8, body)), stream.ErrTooLong)
			await(t, co, s.WritePrefixed(prefix, body))
			require.Equal(t, header, string(await(t, co, peer.Peek(len(header)))))
			require.Equal(t, body, await(t, co, peer.ReadPrefixed(prefix)))
		})
	}
}
