package wstest

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core/websocket"
)

const offer = "Sec-WebSocket-Extensions: permessage-deflate\r\n"

func deflated(p []byte) string {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed)
	_, _ = w.Write(p)
	_ = w.Flush()
	return out.String()[:out.Len()-4]
}

func TestHeadersAsClientsSendThem(t *testing.T) {
	const terms = "permessage-deflate; server_no_context_takeover; client_no_context_takeover"
	eachPoller(t, websocket.Config{Compress: true, Subprotocols: []string{"v2", "v1"}}, echo, func(s *site) {
		for _, changed := range [][2]string{
			{"Connection: Upgrade", "connection: keep-alive, UPGRADE"},
			{"Connection: Upgrade", "Connection: keep-alive\r\nConnection:upgrade "},
			{"Upgrade: websocket", "UPGRADE: h2c, WebSocket"},
		} {
			response := s.dial().ask(strings.Replace(request, changed[0], changed[1], 1) + "\r\n")
			assert.Equal(s, "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=", response.Header.Get("Sec-WebSocket-Accept"), changed[1])
			assert.Equal(s, "a=b", response.Header.Get("Set-Cookie"))
		}
		for offered, want := range map[string][]string{
			`x-unknown; a="b, c"`:                             nil,
			`permessage-deflate; server_max_window_bits=10`:   nil,
			`permessage-deflate; strange`:                     nil,
			`;;"`:                                             nil,
			`permessage-deflate; client_max_window_bits`:      {terms},
			`permessage-deflate; server_max_window_bits="15"`: {terms + "; server_max_window_bits=15"},
			`permessage-deflate; server_max_window_bits=9, permessage-deflate`: {terms},
			"x-unknown\r\nSec-WebSocket-Extensions: PerMessage-Deflate":        {terms},
		} {
			response := s.dial().ask(request + "Sec-WebSocket-Extensions: " + offered + "\r\n\r\n")
			assert.Equal(s, http.StatusSwitchingProtocols, response.StatusCode)
			assert.Equal(s, want, response.Header.Values("Sec-WebSocket-Extensions"), offered)
		}
		for offered, want := range map[string][]string{"v1,v2": {"v2"}, "v0, v1": {"v1"}, "v0": nil} {
			assert.Equal(s, want, s.dial().ask(request+"Sec-WebSocket-Protocol: "+offered+"\r\n\r\n").Header.Values("Sec-WebSocket-Protocol"))
		}
	})
}

func TestBadRequestsAndOtherOriginsAreRefused(t *testing.T) {
	eachPoller(t, websocket.Config{}, echo, func(s *site) {
		for changed, want := range map[[2]string]int{
			{"Upgrade: websocket", "A: b"}: 426, {"GET", "POST"}: 405, {"Version: 13", "Version: 8"}: 426, {"dGhl", "!"}: 400,
			{"Host", "Origin: https://evil.example\r\nHost"}: 403, {"Host", "Origin: null\r\nHost"}: 403,
			{"Host", "Origin: http://example.com:81\r\nHost"}: 403, {"Host", "Origin: https://Example.com\r\nHost"}: 101,
			{"Host: example.com", "Origin: https://example.com\r\nHost: example.com:443"}: 101,
		} {
			assert.Equal(s, want, s.dial().ask(strings.Replace(request, changed[0], changed[1], 1)+"\r\n").StatusCode, changed[1])
		}
	})
}

func TestFirstFrameInThePacketOfARequestThatFollowsAnother(t *testing.T) {
	eachPoller(t, websocket.Config{}, echo, func(s *site) {
		p := s.dial()
		p.ask("GET / HTTP/1.1\r\nHost: a\r\n\r\n")
		p.ask(request + "\r\n" + frame(fin|text, "first") + frame(fin|text, strings.Repeat("second", 2000)))
		p.expect(ws.OpText, "first")
		p.expect(ws.OpText, strings.Repeat("second", 2000))
	})
}

func TestFragmentsAByteAtATimeWithPingsBetween(t *testing.T) {
	eachPoller(t, websocket.Config{}, echo, func(s *site) {
		p := s.open("")
		for _, b := range []byte(frame(text, "caf\xc3") + frame(fin|ping, "?") + frame(0, "") + frame(fin, "\xa9")) {
			p.send(string([]byte{b}))
		}
		p.expect(ws.OpPong, "?")
		p.expect(ws.OpText, "café")

		const many = 200_000 // quadratic work would not end
		p.send(frame(binary, "x") + strings.Repeat(frame(0, "x"), many) + frame(fin, ""))
		p.expect(ws.OpBinary, strings.Repeat("x", many+1))
	})
}

func TestBreachesOfTheProtocolGetTheirCode(t *testing.T) {
	const limit = 64 << 10
	eachPoller(t, websocket.Config{Compress: true, MessageLimit: limit}, echo, func(s *site) {
		for name, c := range map[string]struct {
			input string
			want  websocket.Code
		}{
			"unmasked":                {"\x81\x01a", 1002},
			"reserved bit":            {frame(fin|0x20|text, "a"), 1002},
			"compressed ping":         {frame(fin|rsv1|ping, ""), 1002},
			"compressed continuation": {frame(text, "a") + frame(fin|rsv1, "a"), 1002},
			"reserved opcode":         {frame(fin|3, ""), 1002},
			"long ping":               {frame(fin|ping, strings.Repeat("a", 126)), 1002},
			"fragmented ping":         {frame(ping, ""), 1002},
			"stray continuation":      {frame(fin, "a"), 1002},
			"message in a message":    {frame(text, "a") + frame(fin|text, "b"), 1002},
			"one byte of a code":      {frame(fin|closing, "a"), 1002},
			"code 1005":               {frame(fin|closing, "\x03\xed"), 1002},
			"code 5000":               {frame(fin|closing, "\x13\x88"), 1002},
			"bad text":                {frame(fin|text, "\xff"), 1007},
			"cut text":                {frame(text, "a") + frame(fin, "\xc3"), 1007},
			"bad reason":              {frame(fin|closing, "\x03\xe8\xff"), 1007},
			"bad deflate":             {frame(fin|rsv1|binary, "\xff\xff"), 1007},
			"length 2^63":             {"\x82\xff\x80\x00\x00\x00\x00\x00\x00\x00mask", 1009},
			"still sending":           {frame(fin|binary, strings.Repeat("a", 8<<20)), 1009},
			"endless fragments":       {frame(binary, "") + strings.Repeat(frame(0, "abcdefgh"), limit/8+1), 1009},
			"endless empty fragments": {frame(binary, "") + strings.Repeat(frame(0, ""), 2000), 1009},
			"bomb":                    {frame(fin|rsv1|binary, deflated(make([]byte, 16<<20))), 1009},
			"no breach: code 1013":    {frame(fin|closing, "\x03\xf5"), 1013},
		} {
			p := s.open(offer)
			p.send(c.input)
			assert.Equal(s, c.want, p.closeCode(), name)
			must(s, p.CloseWrite()) // after some of these, an answer could not be told from the rest
			_, err := p.r.ReadByte()
			assert.Equal(s, io.EOF, err, name)
			e, _ := errors.AsType[*websocket.CloseError](<-s.ended)
			assert.Equal(s, c.want, e.Code, name)
		}
		p := s.open("")
		p.send(frame(fin|binary, strings.Repeat("a", limit)) + frame(fin|rsv1|text, deflated([]byte("not agreed on"))))
		p.expect(ws.OpBinary, strings.Repeat("a", limit))
		assert.Equal(s, websocket.ProtocolError, p.closeCode())
	})
}

func TestIdleConnectionKeepsNoCompressorOrBuffer(t *testing.T) {
	eachPoller(t, websocket.Config{Compress: true}, echo, func(s *site) {
		message := frame(fin|rsv1|text, deflated(bytes.Repeat([]byte("large "), 100_000)))
		var peers []*peer
		for range 20 {
			peers = append(peers, s.open(offer))
		}
		before := liveBytes()
		for _, p := range peers {
			p.send(message)
			f := p.next()
			assert.True(s, f.Header.Rsv1() && len(f.Payload) < 10_000)
			p.send(frame(fin|ping, "")) // its answer comes once the next read has begun
			p.expect(ws.OpPong, "")
		}
		s.open("") // the worker has been round since
		assert.Less(s, liveBytes()-before, 100_000)
	})
}
