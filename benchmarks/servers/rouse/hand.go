//go:build unix

package main

import (
	"bytes"
	"net/netip"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// scratch serves all tasks, since the one executor polls them in turn.
var scratch = make([]byte, setup.Scratch)

// handEcho holds memory only while a write is blocked.
type handEcho struct {
	c       *netio.Conn
	blocked *[]byte // a pointer, to keep the idle task small
}

func (e *handEcho) Poll(cx *core.Context) (core.Void, error) {
	err := e.echo(cx)
	if err != core.ErrPending {
		e.Cancel()
		err = unlessPeerLeft(err)
	}
	return core.Void{}, err
}

func (e *handEcho) echo(cx *core.Context) error {
	for {
		for e.blocked != nil {
			n, err := e.c.PollWrite(cx, *e.blocked)
			if err != nil {
				return err
			}
			if *e.blocked = (*e.blocked)[n:]; len(*e.blocked) == 0 {
				e.blocked = nil
			}
		}
		n, err := e.c.PollRead(cx, scratch)
		if err != nil {
			return err
		}
		sent, err := e.c.PollWrite(cx, scratch[:n])
		if sent < n {
			e.blocked = new(bytes.Clone(scratch[sent:n]))
		}
		if err != nil {
			return err
		}
	}
}

func (e *handEcho) Cancel() { _ = e.c.Close() }

type datagram = netio.Message[netip.AddrPort]

func newBatch() []datagram {
	batch := make([]datagram, setup.Batch)
	for i := range batch {
		batch[i].Data = make([]byte, 64<<10)
	}
	return batch
}

type handUDP struct {
	c             *netio.UDPConn
	batch, unsent []datagram
}

func (u *handUDP) Poll(cx *core.Context) (core.Void, error) {
	for {
		for len(u.unsent) > 0 {
			n, err := u.c.SendBatch(u.unsent).Poll(cx)
			if err != nil {
				return core.Void{}, err
			}
			u.unsent = u.unsent[n:]
		}
		n, err := u.c.RecvBatch(u.batch).Poll(cx)
		if err != nil {
			return core.Void{}, err
		}
		u.unsent = u.batch[:n]
	}
}
