package stream

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// TryWriteShared is TryWrite for bytes that nobody will ever change. Directly on
// a socket they are not copied, so a message for many streams is in memory once.
func (s *Stream) TryWriteShared(cx *core.Context, p []byte) error {
	socket, ok := s.conn.(*netio.Conn) // any other Conn has to see the bytes
	if !ok {
		return s.TryWrite(cx, p)
	}
	if err := s.finishWrites(cx, netio.Refuse); err != nil {
		return err
	}
	return socket.TryWriteShared(cx, p)
}
