//go:build unix

package stream

import (
	"net"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// NetListener returns a net.Listener for goroutines, which owns ln and gives
// connections of [NetConn] on the same executor. Its task keeps the executor
// running until the listener is closed, and closes it if it is cancelled.
func NetListener(on core.Spawner, ln *netio.Listener) net.Listener {
	l := &netListener{ln: ln}
	l.accepts.init()
	core.Spawn(on, acceptor{l})
	return l
}

type netListener struct {
	ln      *netio.Listener
	accepts lane[net.Conn]
}

func (l *netListener) Accept() (net.Conn, error) {
	c, err := l.accepts.do(nil)
	if err == net.ErrClosed {
		err = &net.OpError{Op: "accept", Net: l.Addr().Network(), Addr: l.Addr(), Err: err}
	}
	return c, err
}

func (l *netListener) Addr() net.Addr { return l.ln.Addr() }

func (l *netListener) Close() error {
	_ = l.accepts.close() // ln reports a second Close
	return l.ln.Close()
}

// An acceptor is the task behind a netListener.
type acceptor struct{ l *netListener }

func (a acceptor) Poll(cx *core.Context) (core.Void, error) {
	if a.l.accepts.serve(cx, a.accept) {
		return core.Void{}, core.ErrPending
	}
	return core.Void{}, nil
}

func (a acceptor) accept(cx *core.Context, result *net.Conn) error {
	c, err := a.l.ln.Accept().Poll(cx)
	if err == nil {
		*result = NetConn(cx, c)
	}
	return err
}

func (a acceptor) Cancel() { _ = a.l.Close() }
