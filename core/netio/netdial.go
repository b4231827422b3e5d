//go:build unix

package netio

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime/debug"

	"github.com/rouse-rt/rouse/core"
)

// netDial is a dial by package net, with its resolver and its racing of
// addresses, whose connection is then adopted.
type netDial[T io.Closer] struct {
	dialer           Dialer
	network, address string
	adopt            func(net.Conn) (T, error)
	stop             context.CancelFunc
	result           core.Shared[T]
}

func (d *netDial[T]) Poll(cx *core.Context) (T, error) {
	if d.stop == nil {
		var ctx context.Context
		ctx, d.stop = context.WithCancel(context.Background())
		go d.run(ctx)
	}
	return d.result.Poll(cx)
}

func (d *netDial[T]) run(ctx context.Context) {
	defer d.stop()
	returned := false
	var adopted T
	defer func() { // a panic or Goexit in Control fails the dial, not the process
		if value := recover(); value != nil || !returned {
			d.result.Complete(adopted, &core.PanicError{Value: value, Stack: debug.Stack()})
		}
	}()
	dialer := net.Dialer{Timeout: d.dialer.Timeout, LocalAddr: d.dialer.LocalAddr, KeepAlive: d.dialer.KeepAlive, Control: d.dialer.Control}
	c, err := dialer.DialContext(ctx, d.network, d.address)
	returned = true
	if err == nil {
		if adopted, err = d.adopt(c); err != nil {
			_ = c.Close()
		}
	}
	// Net's timeout matches one error or the other, by which of its timers won.
	if op, ok := err.(*net.OpError); ok && (errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)) {
		if _, inLookup := op.Err.(*net.DNSError); !inLookup {
			op.Err = errDialTimeout
		}
	}
	if !d.result.Complete(adopted, err) && err == nil {
		_ = adopted.Close()
	}
}

// Cancel races run to complete the result. The loser closes the connection.
func (d *netDial[T]) Cancel() {
	if d.stop == nil {
		return
	}
	d.stop()
	var none T
	if !d.result.Complete(none, core.ErrCanceled) {
		if c, err := d.result.Wait(); err == nil {
			_ = c.Close()
		}
	}
}

func (*netDial[T]) Discard(c T) { _ = c.Close() } // nothing was written
