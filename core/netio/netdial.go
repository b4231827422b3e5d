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
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// netDial is a dial on a goroutine, which package net's resolver needs.
type netDial[T io.Closer] struct {
	open   func(context.Context) (T, error)
	stop   context.CancelFunc
	result core.Shared[T]
}

// dialByNet has package net resolve and race the addresses, and adopts its connection.
func dialByNet[T io.Closer](d Dialer, network, address string, adopt func(net.Conn) (T, error)) *netDial[T] {
	return &netDial[T]{open: func(ctx context.Context) (adopted T, err error) {
		c, err := d.dialContext(ctx, network, address)
		if err != nil {
			return adopted, sock.PortableNet(err)
		}
		if adopted, err = adopt(c); err != nil {
			_ = c.Close()
		}
		return adopted, err
	}}
}

func (d *netDial[T]) Poll(cx *core.Context) (T, error) {
	if d.stop == nil {
		var ctx context.Context
		ctx, d.stop = context.WithCancel(context.Background())
		go catch.Call(func() (T, error) { return d.open(ctx) }, d.finish) // Control is the user's
	}
	return d.result.Poll(cx)
}

func (d *netDial[T]) finish(adopted T, err error, _ bool) {
	defer d.stop()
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

// dialContext never gives a socket that was connected to itself by chance, which
// package net does for UDP, and for TCP on its third try.
func (d Dialer) dialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: d.Timeout, LocalAddr: d.LocalAddr, KeepAlive: d.KeepAlive, Control: d.Control}
	c, err := dialer.DialContext(ctx, network, address)
	if err != nil || !d.reachedItself(c) {
		return c, err
	}
	defer c.Close()
	if tcp, ok := c.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // TIME_WAIT would keep the port from its server
	} else {
		// A UDP dial needs no listener. While c holds that port, this one gets another.
		again, err := dialer.DialContext(ctx, network, c.RemoteAddr().String())
		if err != nil || !d.reachedItself(again) {
			return again, err
		}
		_ = again.Close()
	}
	return nil, opError("dial", network, d.LocalAddr, c.RemoteAddr(), named("connect", syscall.ECONNREFUSED))
}

func (d Dialer) reachedItself(c net.Conn) bool {
	_, isUnix := c.(*net.UnixConn)
	return !isUnix && d.picksPort() && c.LocalAddr().String() == c.RemoteAddr().String()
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
