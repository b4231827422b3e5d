//go:build linux

package load

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// checkInPieces gives stream to a checker that awaits two text messages.
func checkInPieces(stream string, piece int) (f frameChecker, pongs []byte, err error) {
	f.expect(opText, [][]byte{[]byte("abc"), []byte(strings.Repeat("x", 200))})
	for p := range slices.Chunk([]byte(stream), piece) {
		more, err := f.check(p)
		if err != nil {
			return f, nil, err
		}
		pongs = append(pongs, more...)
	}
	return f, pongs, nil
}

func TestFramesMayComeInAnyPiecesAndOrder(t *testing.T) {
	long := "\x81\x7e\x00\xc8" + strings.Repeat("x", 200)
	fragments := "\x01\x00" + "\x00\x02ab" + "\x89\x01?" + "\x00\x01c" + "\x80\x00"
	for _, stream := range []string{long + fragments, fragments + long} {
		for piece := 1; piece <= len(stream); piece++ {
			f, pongs, err := checkInPieces(stream, piece)
			require.NoError(t, err)
			require.False(t, f.waiting())
			require.Len(t, pongs, 7)
			require.Equal(t, []byte{0x8a, 0x81, '?'}, []byte{pongs[0], pongs[1], pongs[6] ^ pongs[2]})

			f, _, err = checkInPieces(stream[:len(stream)-1], piece)
			require.NoError(t, err)
			require.True(t, f.waiting())
		}
	}
}

func TestBadFramesAreErrors(t *testing.T) {
	for name, stream := range map[string]string{
		"last byte wrong":    "\x81\x03abd",
		"a byte too many":    "\x81\x04abcd",
		"a byte too few":     "\x81\x02ab",
		"empty":              "\x81\x00",
		"twice":              "\x81\x03abc\x81\x03abc",
		"binary":             "\x82\x03abc",
		"masked":             "\x81\x83\x00\x00\x00\x00abc",
		"reserved bit":       "\xc1\x03abc",
		"stray continuation": "\x80\x03abc",
		"no continuation":    "\x01\x01a\x81\x02bc",
		"fragmented ping":    "\x09\x00",
		"long ping":          "\x89\x7e\x00\x7e",
		"closed":             "\x88\x02\x03\xe8",
	} {
		for _, piece := range []int{1, len(stream)} {
			_, _, err := checkInPieces(stream, piece)
			require.Error(t, err, name)
		}
	}
}
