package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/stream"
)

//go:generate go tool asyncgen

const (
	// Client libraries send a whole pipeline before they read, so replies pile up.
	maxBacklog = 64 << 20
	// patience is how long a client at that mark has to start reading.
	patience = 5 * time.Second
)

var errBacklog = fmt.Errorf("the client is %d MB behind in reading", maxBacklog>>20)

// A database is what all workers share.
type database struct {
	keys keyspace
	hub  *pubsub.Hub[pubsub.Bytes]
	tls  *tls.Config // nil for plain TCP
}

// A client is one connection. Only its worker touches it.
type client struct {
	parser
	db       *database
	ex       *core.Executor
	stream   *stream.Stream
	channels *pubsub.Subscriber[pubsub.Bytes] // nil until it subscribes
	reply    reply
	outgoing *pubsub.PublishFuture[pubsub.Bytes] // set by PUBLISH, which may have to wait
}

//rouse:future
func serve(co *core.Co, db *database, conn stream.Conn) (err error) {
	if db.tls != nil {
		if conn, err = core.Await(co, stream.TLSServer(conn, db.tls)); err != nil {
			return err
		}
	}
	c := &client{db: db, ex: co.Context().Executor(), stream: stream.New(conn)}
	defer c.stream.Close()
	c.stream.SetReadLimit(maxCommand)
	c.stream.SetHighWater(maxBacklog)
	defer c.leave()

	for split := c.split; ; c.reset() {
		err := core.Do(co, c.stream.ReadSplit(split).Borrow())
		if errors.Is(err, errProtocol) || errors.Is(err, stream.ErrTooLong) {
			c.reply.error(err.Error())
			return core.Do(co, c.stream.WriteAll(c.reply))
		} else if err != nil {
			return err
		}
		c.execute()
		if c.outgoing != nil {
			receivers, err := core.Await(co, c.outgoing)
			if err != nil {
				return err
			}
			c.reply.integer(int64(receivers))
		}
		// This only buffers, so the replies to a pipeline leave in one write.
		if err = c.stream.TryWrite(co.Context(), c.reply); err == stream.ErrFull {
			err = core.Do(co, future.Timeout(patience, c.stream.WriteAll(c.reply)))
		}
		if err == future.ErrTimeout {
			return errBacklog
		} else if err != nil {
			return err
		}
	}
}

func (c *client) leave() {
	if c.channels != nil {
		c.channels.Close()
	}
}

// reset lets go of the last command, and of the memory of a large reply.
func (c *client) reset() {
	c.parser.reset()
	c.outgoing, c.reply = nil, c.reply[:0]
	if cap(c.reply) > 4<<10 {
		c.reply = nil
	}
}
