package stream

import (
	"net"
	"slices"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// NetListener returns a net.Listener for goroutines, which owns ln and gives
// connections of [NetConn]. They go in turn to its own executor and to any others,
// which the caller keeps running. Its task keeps its own running until the
// listener is closed, and closes it if it is cancelled.
func NetListener(on core.Spawner, ln *netio.Listener, others ...*core.Executor) net.Listener {
	l := &netListener{ln: ln}
	l.accepts.init()
	core.Spawn(on, &acceptor{l: l, others: slices.Clone(others)})
	return l
}

type netListener struct {
	ln      *netio.Listener
	accepts handoff[net.Conn]
}

func (l *netListener) Accept() (net.Conn, error) {
	if err := core.CheckBlocking("a NetListener's Accept", "the Accept of a netio.Listener"); err != nil {
		return nil, err
	}
	c, err := l.accepts.do(nil)
	if err == net.ErrClosed {
		err = &net.OpError{Op: "accept", Net: l.Addr().Network(), Addr: l.Addr(), Err: err}
	}
	return c, err
}

func (l *netListener) Addr() net.Addr { return l.ln.Addr() }

func (l *netListener) Close() error {
	_ = l.accepts.close(net.ErrClosed) // ln reports a second Close
	return l.ln.Close()
}

// An acceptor is the task behind a netListener.
type acceptor struct {
	l      *netListener
	others []*core.Executor
	next   int // 0 for its own executor, or 1 + an index in others
}

func (a *acceptor) Poll(cx *core.Context) (core.Void, error) {
	if a.l.accepts.serve(cx, a.accept) {
		return core.Void{}, core.ErrPending
	}
	return core.Void{}, nil
}

func (a *acceptor) accept(cx *core.Context, result *net.Conn) error {
	c, err := a.l.ln.Accept().Poll(cx)
	if err != nil {
		return err
	}
	var on core.Spawner = cx
	if a.next > 0 {
		on = a.others[a.next-1]
	}
	a.next = (a.next + 1) % (len(a.others) + 1)
	*result = NetConn(on, c)
	return nil
}

func (a *acceptor) Cancel() { _ = a.l.Close() }

func (*acceptor) Describe(d *core.Description) {
	d.Add("the goroutines that use a listener as a net.Listener")
}
