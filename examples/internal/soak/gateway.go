//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/gobwas/ws"
)

var gatewayNews = strings.Repeat("éxtra! ", 300)

// gatewayScript publishes, upgrades the same connection, and sends commands and
// pings, while the news of other clients comes in between.
func gatewayScript(c *client, size int) (s script) {
	var replies []check
	for range c.random.IntN(min(1+size/500, 10)) {
		s.request = fmt.Appendf(s.request, "POST /publish?topic=news HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", len(gatewayNews), gatewayNews)
		replies = append(replies, httpStatus(http.StatusOK))
	}
	s.request = fmt.Appendf(s.request, "GET /ws?topic=news&topic=own%d HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"+
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n", c.random.Uint64())
	replies = append(replies, httpStatus(http.StatusSwitchingProtocols))

	send := func(op ws.OpCode, fin bool, payload []byte) {
		s.request = append(s.request, ws.MustCompileFrame(ws.MaskFrameWith(ws.NewFrame(op, fin, payload), [4]byte(c.bytes(4))))...)
	}
	rounds := 1 + c.random.IntN(min(1+size/100, 20))
	for range rounds {
		ping := c.bytes(c.random.IntN(min(size, 125) + 1))
		send(ws.OpText, false, fmt.Appendf(nil, "sub %d", c.random.IntN(100)))
		send(ws.OpPing, true, ping)
		send(ws.OpContinuation, true, bytes.Repeat([]byte(" "), size/rounds))
		replies = append(replies, frame(ws.OpPong, ping), frame(ws.OpText, []byte("ok")))
	}
	if c.toss() {
		goodbye := ws.NewCloseFrameBody(4000, "bye")
		send(ws.OpClose, true, goodbye)
		replies = append(replies, frame(ws.OpClose, goodbye))
	} else {
		s.ending = func(r *bufio.Reader) error {
			if err := frame(ws.OpClose, nil)(r); err != io.EOF {
				return cmp.Or(err, errWrong)
			}
			return nil
		}
	}
	s.reply = inTurn(replies...)
	return s
}

func httpStatus(want int) check {
	return func(r *bufio.Reader) error {
		response, err := http.ReadResponse(r, nil)
		if err != nil {
			return err
		}
		if response.StatusCode != want {
			return fmt.Errorf("%w: got %s, want %d", errWrong, response.Status, want)
		}
		return response.Body.Close()
	}
}

// frame checks the next frame that is not news.
func frame(op ws.OpCode, payload []byte) check {
	return func(r *bufio.Reader) error {
		for {
			f, err := ws.ReadFrame(r) //nolint:staticcheck // unbounded, but the peer is the server under test
			code, _ := ws.ParseCloseFrameData(f.Payload)
			switch got := f.Header.OpCode; {
			case err != nil || got == op && bytes.Equal(f.Payload, payload):
				return err
			case got == ws.OpClose && code == ws.StatusGoingAway:
				return io.ErrUnexpectedEOF // the server is stopping
			case got != ws.OpText || string(f.Payload) != gatewayNews:
				return fmt.Errorf("%w: got frame %d with %.40q, want %d with %.40q", errWrong, got, f.Payload, op, payload)
			}
		}
	}
}
