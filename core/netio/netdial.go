//go:build unix

package netio

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/catch"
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
		go catch.Call(func() (net.Conn, error) { return d.dial(ctx) }, d.finish) // Control is the user's
	}
	return d.result.Poll(cx)
}

func (d *netDial[T]) finish(c net.Conn, err error, _ bool) {
	defer d.stop()
	var adopted T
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

// dial never gives a socket that was connected to itself by chance, which package
// net does for UDP, and for TCP on its third try.
func (d *netDial[T]) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: d.dialer.Timeout, LocalAddr: d.dialer.LocalAddr, KeepAlive: d.dialer.KeepAlive, Control: d.dialer.Control}
	c, err := dialer.DialContext(ctx, d.network, d.address)
	if err != nil || !d.reachedItself(c) {
		return c, err
	}
	defer c.Close()
	if tcp, ok := c.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // TIME_WAIT would keep the port from its server
	} else {
		// A UDP dial needs no listener. While c holds that port, this one gets another.
		again, err := dialer.DialContext(ctx, d.network, c.RemoteAddr().String())
		if err != nil || !d.reachedItself(again) {
			return again, err
		}
		_ = again.Close()
	}
	return nil, opError("dial", d.network, d.dialer.LocalAddr, c.RemoteAddr(), named("connect", syscall.ECONNREFUSED))
}

func (d *netDial[T]) reachedItself(c net.Conn) bool {
	_, isUnix := c.(*net.UnixConn)
	return !isUnix && d.dialer.picksPort() && c.LocalAddr().String() == c.RemoteAddr().String()
}

// Cancel races run to complete the result. The loser closes the connection.
func (d *netDial[T]) Cancel() {
	if d.stop == nil {
		return
	}
	d.stop()
	var none T
	if !d.result.Complete(none, core.ErrCanceled) {
		if c, _, err := d.result.TryWait(); err == nil {
			_ = c.Close()
		}
	}
}

func (*netDial[T]) Discard(c T) { _ = c.Close() } // nothing was written
