package stream

import (
	"crypto/tls"

	"github.com/rouse-rt/rouse/core"
)

// stockTLS is crypto/tls as a recordLayer.
type stockTLS struct {
	tls     *tls.Conn
	wire    wire
	readErr error // permanent
	held    bool  // tls may hold a part of a record that it has decrypted
}

func (s *stockTLS) read(cx *core.Context, raw *Stream, p []byte) (n int, err error) {
	s.wire.enter(cx, reading)
	defer s.wire.leave()
	for n == 0 && s.readErr == nil && (s.held || s.wire.ready()) {
		n, err = s.tls.Read(p)
		s.held = n == len(p)
		if _, wait := err.(wouldBlock); !wait {
			s.readErr = err
		}
		if s.readErr != nil && s.writingEnded() {
			_ = raw.conn.CloseWrite() // or BeginWrite would let in what cannot be sent
		}
	}
	return n, s.readErr
}

// writingEnded is true once crypto/tls has sent an alert. An empty write sends no record.
func (s *stockTLS) writingEnded() bool {
	_, err := s.tls.Write(nil)
	return err != nil
}

func (s *stockTLS) write(cx *core.Context, _ Conn, p []byte) (int, error) {
	s.wire.enter(cx, writing)
	defer s.wire.leave()
	return s.tls.Write(p)
}

func (*stockTLS) flush(*core.Context, Conn) error { return nil }

func (s *stockTLS) end(cx *core.Context, _ Conn, _ ending) error {
	s.wire.enter(cx, closing)
	defer s.wire.leave()
	return s.tls.CloseWrite()
}

func (s *stockTLS) state() tls.ConnectionState { return s.tls.ConnectionState() }
