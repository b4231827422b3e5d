package websocket

import (
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/gobwas/ws"
)

// A Type says what a message holds.
type Type uint8

// The types of message.
const (
	Text   = Type(ws.OpText) // valid UTF-8
	Binary = Type(ws.OpBinary)
)

// A Message is text or bytes.
type Message struct {
	Type Type
	Data []byte
}

// ErrInvalidUTF8 is the result of writing or preparing text that is not UTF-8.
var ErrInvalidUTF8 = errors.New("websocket: a text message has to be valid UTF-8")

func (m Message) check() error {
	switch {
	case m.Type != Text && m.Type != Binary:
		return fmt.Errorf("websocket: a message's Type is Text or Binary, not %d", m.Type)
	case m.Type == Text && !utf8.Valid(m.Data):
		return ErrInvalidUTF8
	}
	return nil
}

// Prepared is a message that is framed, and compressed, once for any number of
// connections. It is a pubsub.Message.
type Prepared struct {
	message  Message // its Data is the end of frame
	frame    []byte
	deflated func() []byte
}

// Prepare copies m.
func Prepare(m Message) (*Prepared, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	p := &Prepared{frame: appendFrame(nil, header(m.Type, m.Data, false), m.Data)}
	p.message = Message{m.Type, p.frame[len(p.frame)-len(m.Data):]}
	p.deflated = sync.OnceValue(func() []byte { return appendMessage(nil, p.message, true, false) })
	return p, nil
}

// Len returns the size of the frame, without compression.
func (p *Prepared) Len() int { return len(p.frame) }
