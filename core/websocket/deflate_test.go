//go:build unix

package websocket

import (
	"bytes"
	"compress/flate"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readDeflated(t *testing.T, payload []byte) ([]Message, Code) {
	h := header(Text, payload, true)
	h.Rsv = rsvDeflated
	return checkCutting(t, appendFrame(nil, h, payload), 2)
}

// RFC 7692, section 7.2.1, lets a block follow one that is marked as final.
func TestBlocksAfterAFinalOneAreRead(t *testing.T) {
	const part = "the next part refers back to this one; "
	var payload bytes.Buffer
	for i := range 3 {
		w, err := flate.NewWriterDict(&payload, flate.BestCompression, []byte(strings.Repeat(part, i)))
		require.NoError(t, err)
		_, err = w.Write([]byte(part))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		for _, end := range []string{"\x00", ""} { // some senders leave the empty block out
			got, _ := readDeflated(t, []byte(payload.String()+end))
			assert.Equal(t, []Message{{Text, []byte(strings.Repeat(part, i+1))}}, got)
		}
	}
	_, code := readDeflated(t, append(payload.Bytes(), "\xff\xff"...))
	assert.Equal(t, InvalidPayload, code)
	_, code = readDeflated(t, bytes.Repeat([]byte("\x03\x00"), 40_000)) // each would cost a window's copy
	assert.Equal(t, InvalidPayload, code)
}

// RFC 7692, sections 5 and 7.1.
func TestBadTermsOfCompressionAreRefused(t *testing.T) {
	config := &Config{Compress: true}
	for terms, want := range map[string]struct{ offer, response bool }{
		"":                             {true, true},
		"; client_no_context_takeover": {true, true},
		"; server_max_window_bits=15":  {true, true},
		"; server_max_window_bits=8":   {false, true},
		"; client_max_window_bits":     {true, false},
		"; client_max_window_bits=15":  {true, false},

		"; server_no_context_takeover":   {}, // twice
		"; client_no_context_takeover=1": {},
		"; server_max_window_bits":       {},
		"; server_max_window_bits=16":    {},
		"; client_max_window_bits=7":     {},
		"; client_max_window_bits=09":    {},
		`; "`:                            {},
	} {
		h := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Accept": {acceptKey("")}}
		h.Set("Sec-WebSocket-Extensions", deflateName+"; server_no_context_takeover"+terms)
		server, client := &Conn{config: config}, &Conn{config: config}
		config.response(nil, &http.Request{Header: h}, server)
		assert.Equal(t, want.offer, server.is(compresses), "offer%s", terms)
		err := client.checkResponse(&http.Response{StatusCode: http.StatusSwitchingProtocols, Header: h}, "")
		assert.Equal(t, want.response, err == nil, "response%s", terms)
	}
}
