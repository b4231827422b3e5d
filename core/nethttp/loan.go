package nethttp

import (
	"crypto/tls"
	"net"
	"sync/atomic"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/shutdown"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
)

// A visit is the future of one connection: a loan, and then perhaps what a
// handler has made of it. Nothing of the loan is left then.
type visit struct{ step core.Future[core.Void] }

func (v *visit) Poll(cx *core.Context) (core.Void, error) {
	if l, ok := v.step.(*loan); ok {
		if _, err := l.Poll(cx); err != nil || l.resume == nil {
			return core.Void{}, err
		}
		v.step = nil // for Cancel, should resume panic
		v.step = l.resume(l.worker, l.conn)
	}
	return v.step.Poll(cx)
}

func (v *visit) Cancel() { core.Cancel(v.step) }

// A loan is a connection while TLS is set up and net/http has it.
type loan struct {
	front     *Front
	worker    *server.Worker
	conn      stream.Conn
	handshake *stream.Handshake // until it is over
	stop

	// Set before net/http gets the connection.
	state  *tls.ConnectionState // nil without TLS
	bridge *stream.Bridge

	hijacked atomic.Pointer[Handler] // stored before the bridge's Return
	resume   Handler
}

type loanKey struct{}

func (f *Front) newVisit(w *server.Worker, c *netio.Conn, config *tls.Config) *visit {
	l := &loan{front: f, worker: w, conn: c}
	if config != nil {
		l.handshake = stream.TLSServer(c, config)
	}
	f.unsettled.Add(1)
	shutdown.Of(w.Executor()).Requests.Join(&l.turn)
	return &visit{l}
}

func (l *loan) Poll(cx *core.Context) (core.Void, error) {
	err := l.run(cx)
	if err != core.ErrPending {
		l.end()
	} else if l.mayClose(cx) {
		l.Cancel()
		return core.Void{}, nil
	}
	return core.Void{}, err
}

func (l *loan) run(cx *core.Context) error {
	if l.handshake != nil {
		secure, err := l.handshake.Poll(cx)
		if err != nil {
			return err
		}
		l.conn, l.handshake, l.state = secure, nil, new(secure.ConnectionState())
	}
	if l.bridge == nil {
		l.lend()
	}
	returned, err := l.bridge.Poll(cx)
	if returned {
		l.resume = *l.hijacked.Load()
	}
	return err
}

func (l *loan) lend() {
	var bridged net.Conn
	l.bridge, bridged = stream.NewBridge(l.conn)
	var c net.Conn = plainConn{bridged.(halfCloser), l}
	if l.state != nil && l.state.NegotiatedProtocol != "h2" {
		c = secureConn{c.(plainConn)}
	}
	if l.front.lent.conns.TrySend(c) != nil {
		_ = c.Close() // net/http has shut down
	}
}

func (l *loan) Cancel() {
	l.end()
	if l.handshake != nil {
		l.handshake.Cancel()
	} else if l.bridge != nil {
		l.bridge.Cancel()
	}
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// These are what net/http gets. It takes Request.TLS from ConnectionState.
type (
	plainConn struct {
		halfCloser
		loan *loan
	}
	secureConn struct{ plainConn }
)

func (c secureConn) ConnectionState() tls.ConnectionState { return *c.loan.state }

func loanOf(c net.Conn) *loan {
	switch c := c.(type) {
	case secureConn:
		return c.loan
	case plainConn:
		return c.loan
	}
	return nil // HTTP/2 has wrapped it
}
