//go:build linux

package load

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// everyone is the topic that all subscribers have, and that is published to.
const everyone = "all"

// A webConn is the state of a WebSocket, or of a publisher's HTTP connection.
type webConn struct {
	response *response // the one that is awaited, if any
	first    []byte    // the frame to send after the upgrade
	frames   frameChecker
}

// A response is what a server must answer to an HTTP request.
type response struct {
	status       int
	accept, body string
	received     []byte
}

// A framedMessage is masked before the rounds, so masking never limits them.
type framedMessage struct {
	frame   []byte
	payload [][]byte // just the one, in the form that frameChecker.expect takes
}

// prepareFrames makes all the frames that the job sends.
func (g *Generator) prepareFrames() {
	add := func(opcode byte, payload []byte) {
		g.framed = append(g.framed, framedMessage{clientFrame(opcode, payload), [][]byte{payload}})
	}
	switch {
	case g.job.Churn:
		add(opClose, normalClosure)
	case g.job.Protocol.Gateway():
		for i, b := range g.noise {
			g.noise[i] = 'a' + b%26 // a gateway carries text
		}
		add(opText, g.message())
	default:
		// Enough that neighbours differ, and few enough to stay in the cache.
		for range min(max(3, (1<<20)/g.job.Size), 251) {
			add(opBinary, g.message())
		}
	}
}

// requestWebSocket sends a frame on c, after an upgrade if c is new.
func (g *Generator) requestWebSocket(c *conn) error {
	g.messages++
	m, isNew := g.framed[g.messages%len(g.framed)], c.web == nil
	if isNew {
		c.web = new(webConn)
	}
	switch f := &c.web.frames; {
	case g.job.Churn:
		f.closing = true
	case g.job.Protocol.Gateway():
		f.anyText = true // the message is no command, and each gateway says so in its own words
	default:
		f.expect(opBinary, m.payload)
	}
	if !isNew {
		return c.send(m.frame)
	}
	var nonce [16]byte
	_, _ = rand.Read(nonce[:]) // never fails
	key := base64.StdEncoding.EncodeToString(nonce[:])
	accept := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")) // RFC 6455, section 1.3
	c.web.first = m.frame
	c.web.response = &response{status: http.StatusSwitchingProtocols, accept: base64.StdEncoding.EncodeToString(accept[:])}
	return c.send(fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Key: %s\r\nSec-WebSocket-Version: 13\r\n\r\n", g.job.target(c.id), key))
}

// target is the path of a connection's upgrade. Subscribers take their topics,
// after the common one, in turn from all the job's.
func (j Job) target(id int) string {
	if !j.Protocol.Gateway() {
		return "/ws"
	}
	target := "/ws?topic=" + everyone
	for i := range j.Subs - 1 {
		target += "&topic=room-" + strconv.Itoa((id*(j.Subs-1)+i)%j.Topics)
	}
	return target
}

// post publishes a message from each publisher at once.
func (g *Generator) post() error {
	var messages [][]byte
	for i, c := range g.publishers {
		text := bytes.Clone(g.message())
		text[0] = '0' + byte(i) // tells them apart, in whatever order they arrive
		messages = append(messages, text)
		c.web = &webConn{response: &response{status: http.StatusOK, body: fmt.Sprintln(g.job.Conns)}}
	}
	for _, c := range g.conns[:g.job.Conns] {
		c.web.frames.expect(opText, messages)
	}
	g.pending += len(g.conns)
	for i, c := range g.publishers {
		const request = "POST /publish?topic=%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
		if err := c.send(fmt.Appendf(nil, request, everyone, len(messages[i]), messages[i])); err != nil {
			return err
		}
	}
	return nil
}

// checkWeb takes the next bytes from the server, and sends what they call for.
func (c *conn) checkWeb(p []byte) error {
	w := c.web
	if w.response != nil {
		rest, complete, err := w.response.check(p)
		if !complete || err != nil {
			return err
		}
		if err := c.send(w.first); err != nil {
			return err
		}
		p, w.response = rest, nil
	}
	pongs, err := w.frames.check(p)
	if err != nil {
		return err
	}
	return c.send(pongs)
}

// check takes the next bytes of a response. Once it is complete, rest is what followed it.
func (r *response) check(p []byte) (rest []byte, complete bool, err error) {
	if r.received = append(r.received, p...); !bytes.Contains(r.received, []byte("\r\n\r\n")) {
		return nil, false, nil
	}
	in := bufio.NewReaderSize(bytes.NewReader(r.received), len(r.received))
	got, err := http.ReadResponse(in, nil)
	if err != nil {
		return nil, false, fmt.Errorf("wrong reply: %w", err)
	}
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, false, nil
	}
	if err != nil || got.StatusCode != r.status || got.Header.Get("Sec-WebSocket-Accept") != r.accept || string(body) != r.body {
		return nil, false, fmt.Errorf("wrong reply: got %.400q, want status %d, accept key %q and body %q", r.received, r.status, r.accept, r.body)
	}
	return r.received[len(r.received)-in.Buffered():], true, nil
}
