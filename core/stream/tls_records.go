package stream

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"unique"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/internal/tlsrecord"
	"github.com/rouse-rt/rouse/core/netio"
)

// compactTLS is package tlsrecord as a recordLayer. It does not point to the
// connection, which keyExpiry would keep alive.
type compactTLS struct {
	records  tlsrecord.Conn
	shared   unique.Handle[sharedState]
	gathered *bufpool.Buffer // less than a record, of the write that has begun
	keyUse   atomic.Uint32   // belongs to keyExpiry

	// Records are decrypted in place. So the input starts with this much data,
	// and then the end of its record.
	data, trailer uint16
}

func (c *compactTLS) read(cx *core.Context, raw *Stream, p []byte) (int, error) {
	for c.data == 0 {
		data, size, err := c.records.Open(raw.unread())
		switch {
		case err != nil:
			raw.consume(raw.Buffered())
			if err != io.EOF { // the alert is the failure to report
				_ = c.end(cx, raw.conn, closed)
				_ = raw.conn.CloseWrite() // or BeginWrite would let in what cannot be sent
			}
			return 0, err
		case size == 0 && raw.eof:
			return 0, raw.endOfInput()
		case size == 0:
			return 0, nil
		}
		c.usedKeys()
		if len(data) == 0 {
			raw.consume(size)
			continue
		}
		raw.consume(tlsrecord.HeaderSize)
		c.data, c.trailer = uint16(len(data)), uint16(size-tlsrecord.HeaderSize-len(data))
	}
	n := copy(p, raw.unread()[:c.data])
	raw.consume(n)
	if c.data -= uint16(n); c.data == 0 {
		raw.consume(int(c.trailer))
	}
	return n, nil
}

// write gathers small parts, such as a frame's header and payload, into one record.
func (c *compactTLS) write(cx *core.Context, to Conn, p []byte) (n int, err error) {
	if err := c.records.WriteErr(); err != nil || len(p) == 0 {
		return 0, err
	}
	if c.gathered == nil && len(p) >= tlsrecord.MaxContent {
		n, err = len(p), c.send(cx, to, p)
	} else {
		if c.gathered == nil {
			c.gathered = bufpool.Get(tlsrecord.MaxContent)
		}
		n = copy(c.gathered.Room(), p)
		if c.gathered.Added(n); len(c.gathered.Room()) == 0 {
			err = c.flush(cx, to)
		}
	}
	if err != nil {
		return 0, err
	}
	return n, nil
}

func (c *compactTLS) flush(cx *core.Context, to Conn) error {
	gathered := c.gathered
	if gathered == nil {
		return nil
	}
	c.gathered = nil
	defer bufpool.Put(gathered)
	err := c.send(cx, to, gathered.Bytes())
	if err != nil {
		reportLostBatch(cx, to, len(gathered.Bytes()), err)
	}
	return err
}

// reportLostBatch is for bytes that were accepted, and that c has then refused.
func reportLostBatch(cx *core.Context, c Conn, bytes int, err error) {
	level := slog.LevelInfo
	if _, socket := errors.AsType[*net.OpError](err); !socket {
		level = slog.LevelWarn
		_ = c.Abort() // a layer has failed, and the socket would not know
	}
	output.ReportLoss(cx.Executor(), level, c.RemoteAddr(), bytes, err)
}

func (c *compactTLS) send(cx *core.Context, to Conn, p []byte) error {
	buf := bufpool.Get(tlsrecord.SealedSize(len(p)))
	defer bufpool.Put(buf)
	sealed, err := c.records.Seal(buf.Bytes(), p)
	if err != nil {
		return err
	}
	c.usedKeys()
	if err = output.Write(cx, to, sealed); err != nil {
		c.records.CloseWrite()
	}
	return err
}

func (c *compactTLS) end(cx *core.Context, to Conn, how ending) error {
	if how == closed {
		c.records.CloseRead()
	}
	alert := c.records.SealAlert(make([]byte, 0, tlsrecord.AlertSize))
	if len(alert) == 0 {
		return nil
	}
	return output.Put(cx, to, netio.Exceed, alert)
}
