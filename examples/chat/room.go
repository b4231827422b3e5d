package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

//go:generate go tool asyncgen

const (
	maxLine = 4096             // bytes, as much as a terminal lets one type
	backlog = 1024             // lines that a slow reader may fall behind and miss none
	pause   = time.Millisecond // after each line, so that a flood cannot outrun the readers
)

// A room is shared by every worker.
type room struct {
	idle   time.Duration
	lines  *tasksync.Broadcast[[]byte] // never waits, so a stalled reader holds up only itself
	guests atomic.Int64
}

func newRoom(idle time.Duration) *room {
	return &room{idle: idle, lines: tasksync.NewBroadcast[[]byte](backlog)}
}

func (r *room) say(format string, args ...any) {
	_ = r.lines.Publish(fmt.Appendf(nil, format+"\n", args...)) // fails only once closed, which it never is
}

// A guest is one connection. Only its own task touches it.
type guest struct {
	conn   *netio.Conn
	stream *stream.Stream
	heard  *tasksync.Subscription[[]byte]
}

// visit is the life of one connection.
//
//rouse:future
func (r *room) visit(co *core.Co, w *server.Worker, c *netio.Conn) error {
	g := guest{c, stream.New(c), r.lines.Subscribe()} // the server closes c
	g.stream.SetReadLimit(maxLine)
	name := fmt.Sprint("guest", r.guests.Add(1))
	if err := core.Do(co, g.stream.WriteAll([]byte("* you are "+name+"\n"))); err != nil {
		return err
	}
	r.say("* %s joined", name)
	defer r.say("* %s left", name)

	var sel future.Selector
	for deadline := time.Now().Add(r.idle); ; {
		// It covers writes too, and so ends the visit of a guest who stops reading.
		if err := c.SetDeadline(deadline); err != nil {
			return err
		}
		typed := g.stream.ReadSplit(bufio.ScanLines) // unlike ReadLine, it takes a last line with no newline
		won, err := core.Await(co, future.Select3(&sel, typed, g.heard.Recv(), w.Stopping()))
		switch {
		case won.Arm == future.Second:
			err = g.relay(co, won.Second, err)
		case won.Arm == future.Third:
			return g.dismiss(co, "the server is stopping")
		case errors.Is(err, io.EOF):
			return g.dismiss(co, "goodbye")
		case errors.Is(err, os.ErrDeadlineExceeded):
			return g.dismiss(co, fmt.Sprint("you were silent for ", r.idle))
		case errors.Is(err, stream.ErrTooLong):
			return g.dismiss(co, fmt.Sprintf("the limit for a line is %d bytes", maxLine))
		case err == nil:
			r.say("%s: %s", name, bytes.Map(printable, won.First))
			deadline = time.Now().Add(r.idle)
			err = core.Do(co, core.Sleep(pause))
		}
		if err != nil {
			return err
		}
	}
}

// relay passes on the result of a receive and the lines that wait behind it, so
// that a guest who is talking still keeps up.
//
//rouse:future
func (g guest) relay(co *core.Co, line []byte, err error) error {
	for left := backlog; !errors.Is(err, tasksync.ErrEmpty); line, err = g.heard.TryRecv() {
		if lag, ok := errors.AsType[*tasksync.LagError](err); ok {
			line = fmt.Appendf(nil, "* you missed %d lines\n", lag.Missed)
		} else if err != nil {
			return err
		}
		if err := core.Do(co, g.stream.WriteAll(line)); err != nil || left == 0 {
			return err // in a room that never falls silent, the guest must still get a turn
		}
		left--
	}
	return nil
}

// dismiss sends what the guest has not heard yet, and then why the visit ends.
//
//rouse:future
func (g guest) dismiss(co *core.Co, why string) error {
	if err := g.conn.SetDeadline(time.Now().Add(time.Minute)); err != nil { // the old one may have passed
		return err
	}
	line, err := g.heard.TryRecv()
	if err := g.relay(co, line, err); err != nil {
		return err
	}
	return core.Do(co, g.stream.WriteAll([]byte("* "+why+"\n")))
}

// printable replaces what would move another guest's cursor or reorder a line.
func printable(r rune) rune {
	if r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
		return unicode.ReplacementChar
	}
	return r
}
