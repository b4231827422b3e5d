//go:build proxies && unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	coder "github.com/coder/websocket"
	"github.com/gobwas/ws"
	gorilla "github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
)

// A client is a connection of another WebSocket library. Its reads answer pings
// and the close frame.
type client struct {
	name  string
	read  func() (string, error)
	write func(string) error
	close func() error

	writing sync.Mutex
	sent    atomic.Int64
}

// closedWith is the error of a read that has found a close frame.
type closedWith int

func (c closedWith) Error() string { return fmt.Sprint("close code ", int(c)) }

// dialClients connects n clients of each library.
func dialClients(t *testing.T, url string, n int) (clients []*client) {
	for i := range n {
		for _, dial := range []func(*testing.T, string) *client{dialGorilla, dialCoder, dialGobwas} {
			c := dial(t, url)
			c.name += fmt.Sprint("-", i)
			t.Cleanup(func() { _ = c.close() })
			clients = append(clients, c)
		}
	}
	return clients
}

func dialGorilla(t *testing.T, url string) *client {
	c := dial(t, &gorilla.Dialer{HandshakeTimeout: hang}, url)
	return &client{
		name:  "gorilla",
		close: c.Close,
		write: func(m string) error { return c.WriteMessage(gorilla.TextMessage, []byte(m)) },
		read: func() (string, error) {
			_, m, err := c.ReadMessage()
			if e, ok := errors.AsType[*gorilla.CloseError](err); ok {
				err = closedWith(e.Code)
			}
			return string(m), err
		},
	}
}

func dialCoder(t *testing.T, url string) *client {
	ctx, cancel := context.WithTimeout(t.Context(), 2*hang)
	t.Cleanup(cancel)
	c, _, err := coder.Dial(ctx, url, &coder.DialOptions{HTTPClient: &http.Client{Transport: new(http.Transport)}})
	require.NoError(t, err)
	c.SetReadLimit(maxBody)
	return &client{
		name:  "coder",
		close: c.CloseNow,
		write: func(m string) error { return c.Write(ctx, coder.MessageText, []byte(m)) },
		read: func() (string, error) {
			_, m, err := c.Read(ctx)
			if code := coder.CloseStatus(err); code != -1 {
				err = closedWith(code)
			}
			return string(m), err
		},
	}
}

func dialGobwas(t *testing.T, url string) *client {
	c, buffered, _, err := ws.Dialer{Timeout: hang}.Dial(t.Context(), url)
	require.NoError(t, err)
	require.NoError(t, c.SetDeadline(time.Now().Add(2*hang)))
	var in io.Reader = c
	if buffered != nil {
		in = buffered
	}
	// One write for a frame keeps a reader's answers out of the middle of a message.
	write := func(f ws.Frame) error {
		_, err := c.Write(ws.MustCompileFrame(ws.MaskFrame(f)))
		return err
	}
	return &client{
		name:  "gobwas",
		close: c.Close,
		write: func(m string) error { return write(ws.NewTextFrame([]byte(m))) },
		read: func() (string, error) {
			for {
				f, err := readFrame(in)
				if err != nil || !f.Header.OpCode.IsControl() {
					return string(f.Payload), err
				}
				if f.Header.OpCode == ws.OpClose {
					code, _ := ws.ParseCloseFrameData(f.Payload)
					return "", errors.Join(closedWith(code), write(ws.NewCloseFrame(f.Payload)))
				}
				if err := write(ws.NewPongFrame(f.Payload)); err != nil {
					return "", err
				}
			}
		},
	}
}

func readFrame(r io.Reader) (f ws.Frame, err error) {
	if f.Header, err = ws.ReadHeader(r); err != nil {
		return f, err
	}
	if f.Header.Length > maxBody {
		return f, fmt.Errorf("a frame of %d bytes", f.Header.Length)
	}
	f.Payload = make([]byte, f.Header.Length)
	_, err = io.ReadFull(r, f.Payload)
	return f, err
}

// send returns how many messages have been sent, with this one.
func (c *client) send(m string) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	return int(c.sent.Add(1)), c.write(m)
}

// chatter sends commands until the connection ends. Any of them would reset a
// socket that the proxy has closed.
func (c *client) chatter() {
	for {
		if _, err := c.send("unsub nothing"); err != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// A transcript is all that a client has read.
type transcript struct {
	labels  []string // of the published messages
	answers int
	end     error
}

// padding makes a few hundred messages more than a client's kernel takes, so that
// the rest waits in the proxy's.
var padding = " " + strings.Repeat(".", 4000)

// listen reads to the end in the background, with a pause after each published message.
func (c *client) listen(pause time.Duration) <-chan transcript {
	done := make(chan transcript, 1)
	go func() {
		defer c.close() //nolint:errcheck // the transcript says how it has ended
		var got transcript
		for {
			m, err := c.read()
			switch {
			case err != nil:
				got.end = err
				done <- got
				return
			case m == "ok":
				got.answers++
			default:
				got.labels = append(got.labels, strings.TrimSuffix(m, padding))
				time.Sleep(pause)
			}
		}
	}()
	return done
}

// A publisher posts numbered messages to the topic "news", one after the other.
type publisher struct {
	name    string
	reached []int // the answers, by number
}

func (p *publisher) label(number int) string { return fmt.Sprint(p.name, "#", number) }

func (p *publisher) post(c *http.Client, addr string) error {
	response, err := c.Post("http://"+addr+"/publish?topic=news", "text/plain", strings.NewReader(p.label(len(p.reached))+padding))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(errors.New(response.Status), err)
	}
	var subscribers int
	if _, err = fmt.Sscan(string(body), &subscribers); err == nil {
		p.reached = append(p.reached, subscribers)
	}
	return err
}
