package tlsrecord

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var seeds = flag.Uint64("seeds", 400, "how many seeds TestSameAsCryptoTLS tries")

// randomRecords leaves out the two records that crypto/tls ignores and section 5
// forbids. TestBadRecordsAreFatal has them.
func randomRecords(r *rand.Rand, s *sender) (records [][]byte) {
	add := func(inner string) {
		padding := r.IntN(2) * r.IntN(300)
		if r.IntN(10) > 0 {
			padding = min(padding, max(MaxContent+1-len(inner), 0))
		}
		records = append(records, s.record(inner+strings.Repeat("\x00", padding)))
	}
	update := func() {
		for message := "\x18\x00\x00\x01" + string(rune(r.IntN(2))); message != ""; {
			n := 1 + r.IntN(len(message))
			add(message[:n] + "\x16")
			message = message[n:]
		}
		s.update()
	}
	useless := []func(){update, func() { add("\x17") }, func() { add("\x01\x5a\x15") }}
	for range r.IntN(20) {
		switch n := r.IntN(40); {
		case n < 28:
			data := make([]byte, []int{1 + r.IntN(100), 1 + r.IntN(MaxContent), MaxContent}[r.IntN(3)])
			for i := range data {
				data[i] = byte(r.IntN(4) * 23) // zeros and types, to be taken for padding
			}
			add(string(data) + "\x17")
		case n < 37:
			useless[r.IntN(3)]()
		case n < 39:
			for range maxUseless - 1 + r.IntN(3) {
				useless[r.IntN(3)]()
			}
		default:
			odd := []string{
				"\x01\x00\x15", "\x02\x00\x15", "\x02\x28\x15", "\x01\xff\x15", "\x15", "\x01\x15", "\x01\x00\x00\x15",
				"\x16", "\x18\x00\x16", "\x18\x00\x00\x01\x02\x16", "\x18\x00\x00\x01\x00\x18\x16", "\x01\x00\x00\x00\x16",
				"\x00", "x\x18", strings.Repeat("x", MaxContent+1) + "\x17",
			}
			inner := odd[r.IntN(len(odd))]
			if add(inner); inner == "\x18\x00\x16" {
				add("between\x17")
			}
		}
	}
	return records
}

func damage(r *rand.Rand, records [][]byte) []byte {
	if len(records) == 0 {
		return nil
	}
	i, j := r.IntN(len(records)), r.IntN(len(records))
	switch r.IntN(9) {
	case 0:
		records[i][r.IntN(len(records[i]))] ^= 1 << r.IntN(8)
	case 1:
		records[i][r.IntN(HeaderSize)] ^= 1 << r.IntN(8)
	case 2:
		records = slices.Delete(records, i, i+1)
	case 3:
		records = slices.Insert(records, j, records[i])
	case 4:
		records[i], records[j] = records[j], records[i]
	case 5:
		records = append(records[:i], records[i][:r.IntN(len(records[i]))])
	}
	return slices.Concat(records...)
}

func TestSameAsCryptoTLS(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, s := rand.New(rand.NewPCG(seed, 0)), newSession(t, 100)
			input := damage(r, randomRecords(r, s.sender))
			s.up <- input
			close(s.up)
			go func() {
				for range s.down { // the replies
				}
			}()
			want, wantErr := io.ReadAll(s.server)
			close(s.down)

			most := []int{3, 100, 50_000}[r.IntN(3)]
			got, err := openAll(s.ours, input, func() int { return 1 + r.IntN(most) })
			require.True(t, bytes.Equal(want, got), "%d bytes and %v, but crypto/tls gives %d and %v", len(got), err, len(want), wantErr)
			require.Equal(t, wantErr == nil, err == io.EOF, "%v, but crypto/tls gives %v", err, wantErr)
			if s.ours.peerFailed || err == io.ErrUnexpectedEOF && !strings.Contains(wantErr.Error(), "version") {
				require.EqualError(t, err, wantErr.Error())
			}
		})
	}
}

func TestCryptoTLSReadsWhatFollowsItsTickets(t *testing.T) {
	for ticket, records := range map[int]uint64{0: 0, 100: 1, 40_000: 3} {
		s := newSession(t, ticket)
		require.Equal(t, records, s.ours.out.seq)
		data := bytes.Repeat([]byte("data\x00"), 10_000)
		out := must(s.ours.Seal(nil, data))
		s.ours.updateOwed = true
		s.down <- s.ours.SealAlert(must(s.ours.Seal(out, data)))
		require.Equal(t, bytes.Repeat(data, 2), must(io.ReadAll(s.client)))
	}
}
