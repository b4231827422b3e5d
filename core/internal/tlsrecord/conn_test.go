package tlsrecord

import (
	"bytes"
	"crypto/tls"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadRecordsAreFatal(t *testing.T) {
	for name, test := range map[string]struct {
		inner []string
		raw   string
		want  tls.AlertError
	}{
		"change_cipher_spec":           {raw: "\x14\x03\x03\x00\x01\x01", want: unexpectedMessage},
		"unprotected close_notify":     {raw: "\x15\x03\x03\x00\x02\x01\x00", want: unexpectedMessage},
		"long ciphertext":              {raw: "\x17\x03\x03\x41\x01", want: recordOverflow},
		"no tag":                       {raw: "\x17\x03\x03\x00\x00", want: badRecordMAC},
		"wrong tag":                    {raw: "\x17\x03\x03\x00\x14" + strings.Repeat("x", 20), want: badRecordMAC},
		"no plaintext":                 {inner: []string{""}, want: unexpectedMessage},
		"only padding":                 {inner: []string{"\x00\x00"}, want: unexpectedMessage},
		"long padding":                 {inner: []string{"x\x17" + strings.Repeat("\x00", MaxContent)}, want: recordOverflow},
		"protected change_cipher_spec": {inner: []string{"\x01\x14"}, want: unexpectedMessage},
		"empty alert":                  {inner: []string{"\x15"}, want: unexpectedMessage},
		"two alerts":                   {inner: []string{"\x01\x00\x01\x00\x15"}, want: decodeError},
		"empty handshake":              {inner: []string{"\x16"}, want: unexpectedMessage},
		"ticket":                       {inner: []string{"\x04\x16"}, want: unexpectedMessage},
		"long KeyUpdate":               {inner: []string{"\x18\x00\x00\x02\x00\x00\x16"}, want: decodeError},
		"unknown request":              {inner: []string{"\x18\x00\x00\x01\x02\x16"}, want: illegalParameter},
		"more after KeyUpdate":         {inner: []string{"\x18\x00\x00\x01\x00\x18\x16"}, want: unexpectedMessage},
		"alert inside KeyUpdate":       {inner: []string{"\x18\x16", "\x01\x00\x15"}, want: unexpectedMessage},
		"no progress":                  {inner: slices.Repeat([]string{"\x17"}, maxUseless+1), want: unexpectedMessage},
	} {
		t.Run(name, func(t *testing.T) {
			c, client, server := started(t)
			input := append(client.record("good\x17"), test.raw...)
			for _, inner := range test.inner {
				input = append(input, client.record(inner)...)
			}
			got, err := openAll(c, append(input, client.record("late\x17")...), atOnce)
			assert.Equal(t, "good", string(got))
			assert.ErrorIs(t, err, test.want)
			_, _, err = c.Open(nil)
			assert.ErrorIs(t, err, test.want)
			_, err = c.Seal(nil, []byte("x"))
			assert.ErrorIs(t, err, test.want)
			assert.Equal(t, server.record(string([]byte{2, byte(test.want), 21})), c.SealAlert(nil))
			assert.Empty(t, c.SealAlert(nil))
			assertForgotten(t, c)
		})
	}
}

func assertForgotten(t *testing.T, c *Conn) {
	for _, k := range []*keys{&c.in, &c.out} {
		assert.Empty(t, bytes.Trim(slices.Concat(k.secret[:], k.iv[:]), "\x00"))
		assert.Nil(t, k.expanded.Load())
	}
}

func TestPeersErrorAlertEndsBothDirections(t *testing.T) {
	c, client, _ := started(t)
	_, err := openAll(c, client.record("\x01\x28\x15"), atOnce)
	assert.EqualError(t, err, "remote error: tls: handshake failure")
	assert.Equal(t, err, c.WriteErr())
	assert.Empty(t, c.SealAlert(nil))
	assertForgotten(t, c)
}

func TestCloseNotifyEndsOneDirection(t *testing.T) {
	c, client, server := started(t)
	got, err := openAll(c, slices.Concat(client.record("\x01\x00\x15"), client.record("late\x17")), atOnce)
	assert.Empty(t, got)
	assert.Equal(t, io.EOF, err)
	assert.Equal(t, server.record("reply\x17"), must(c.Seal(nil, []byte("reply"))))

	c, client, server = started(t)
	assert.Equal(t, server.record("\x01\x00\x15"), c.SealAlert(nil))
	assert.ErrorIs(t, c.WriteErr(), io.ErrClosedPipe)
	got, _ = openAll(c, client.record("request\x17"), atOnce)
	assert.Equal(t, "request", string(got))
}

func TestOneKeyUpdateAnswersAllRequests(t *testing.T) {
	c, client, server := started(t)
	for _, request := range []string{"\x01", "\x01", "\x00"} {
		_, _, err := c.Open(client.record("\x18\x00\x00\x01" + request + "\x16"))
		require.NoError(t, err)
		client.update()
	}
	want := server.record("\x18\x00\x00\x01\x00\x16")
	server.update()
	want = slices.Concat(want, server.record("a\x17"), server.record("b\x17"))
	assert.Equal(t, want, must(c.Seal(must(c.Seal(nil, []byte("a"))), []byte("b"))))
}

func TestKeyChangesBeforeItsLimit(t *testing.T) {
	assert.Less(t, float64(recordsPerKey+1), math.Pow(2, 24.5))
	c, _, server := started(t)
	c.out.seq, server.seq = recordsPerKey-1, recordsPerKey-1
	data := strings.Repeat("x", MaxContent)
	want := slices.Concat(server.record(data+"\x17"), server.record("\x18\x00\x00\x01\x00\x16"))
	server.update()
	got := must(c.Seal(nil, []byte(data+"y")))
	assert.True(t, bytes.Equal(append(want, server.record("y\x17")...), got))
	assert.Len(t, got, SealedSize(MaxContent+1))
}

func TestSequenceNumberDoesNotWrap(t *testing.T) {
	c, client, _ := started(t)
	c.in.seq, client.seq = math.MaxUint64-1, math.MaxUint64-1
	got, err := openAll(c, slices.Concat(client.record("a\x17"), client.record("b\x17")), atOnce)
	assert.Equal(t, "a", string(got))
	assert.ErrorIs(t, err, internalError)
}

func TestStartRefusesWhatItCannotAccountFor(t *testing.T) {
	const suite = tls.TLS_AES_128_GCM_SHA256
	_, client, server := started(t)
	ticket := server.record("\x04\x16")
	server.seq = 0
	update, skipped := server.record("\x18\x00\x00\x01\x00\x16"), client.record("\x04\x16")
	for _, sent := range [][]byte{ticket[:3], ticket[:9], update, slices.Concat(ticket, skipped)} {
		assert.Error(t, new(Conn).Start(suite, client.secret, server.secret, bytes.Clone(sent)))
	}
	assert.Error(t, new(Conn).Start(tls.TLS_CHACHA20_POLY1305_SHA256, client.secret, server.secret, nil))
	assert.Error(t, new(Conn).Start(suite, nil, server.secret, nil))
}

// FuzzOpen reads its input as steps of a kind, a length and bytes. Most kinds seal
// the bytes, since a fuzzer would never get past the tag.
func FuzzOpen(f *testing.F) {
	f.Add([]byte("\x00\x03hi\x17\x00\x03\x18\x00\x16\x01\x04\x00\x01\x01\x16\x02\x02x\x17\x00\x03\x01\x00\x15"), uint8(1))
	f.Add([]byte("\x00\x01\x17\x03\x06\x17\x03\x03\x00\x01x"), uint8(200))
	f.Fuzz(func(t *testing.T, steps []byte, piece uint8) {
		whole, client, _ := started(t)
		var input, sealed []byte
		for len(steps) >= 2 && len(input) < 1<<17 {
			kind, body := steps[0], steps[2:min(2+int(steps[1]), len(steps))]
			steps = steps[2+len(body):]
			if kind%4 == 3 {
				input = append(input, body...)
				continue
			}
			if data, ok := bytes.CutSuffix(bytes.TrimRight(body, "\x00"), []byte{23}); ok {
				sealed = append(sealed, data...)
			}
			padding := 0
			if kind%4 == 2 {
				padding = MaxContent - int(kind)
			}
			input = append(input, client.record(string(body)+strings.Repeat("\x00", padding))...)
			if kind%4 == 1 {
				client.update()
			}
		}
		want, wantErr := openAll(whole, input, atOnce)
		require.True(t, bytes.HasPrefix(sealed, want), "only what was sealed as data comes out, in order")

		cut, _, _ := started(t)
		got, err := openAll(cut, input, func() int { cut.Shrink(); return 1 + int(piece) })
		require.Equal(t, want, got)
		require.Equal(t, wantErr, err)
		require.Equal(t, whole.SealAlert(nil), cut.SealAlert(nil))
	})
}
