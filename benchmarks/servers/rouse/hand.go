//go:build linux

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

type handUDP struct {
	c       *netio.UDPConn
	message netio.Message[netip.AddrPort]
	unsent  bool
}

func (u *handUDP) Poll(cx *core.Context) (_ core.Void, err error) {
	for {
		if !u.unsent {
			if u.message, err = u.c.Recv(scratch).Poll(cx); err != nil {
				return core.Void{}, err
			}
		}
		_, err = u.c.SendTo(u.message.Data, u.message.Addr).Poll(cx)
		if u.unsent = err != nil; u.unsent {
			return core.Void{}, err
		}
	}
}
