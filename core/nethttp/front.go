package nethttp

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// A Front serves listeners of a [server.Server] with an http.Server.
type Front struct {
	server    *server.Server
	http      *http.Server
	protocols http.Protocols // as the user chose them
	lent      queue
	unsettled atomic.Int64 // connections that are not ready for Shutdown; see loan.settle
}

// New has web start and shut down with s, which is not running yet. It wraps
// web's Handler and ConnContext and adds to its Protocols, so set those first, and
// do not call web.Serve.
func New(s *server.Server, web *http.Server) *Front {
	f := &Front{server: s, http: web, lent: queue{tasksync.NewChan[net.Conn](math.MaxInt32)}}
	if web.Protocols != nil {
		f.protocols = *web.Protocols
	} else {
		f.protocols.SetHTTP1(true)
		f.protocols.SetHTTP2(web.TLSNextProto == nil || web.TLSNextProto["h2"] != nil)
	}
	// net/http heeds ALPN only on a *tls.Conn. So HTTP/2 reaches it as if unencrypted.
	protocols := f.protocols
	protocols.SetUnencryptedHTTP2(protocols.UnencryptedHTTP2() || protocols.HTTP2())
	web.Protocols = &protocols

	handler, connContext := web.Handler, web.ConnContext
	if handler == nil {
		handler = http.DefaultServeMux
	}
	web.Handler = f.wrap(handler)
	web.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		if ctx = context.WithValue(ctx, loanKey{}, loanOf(c)); connContext != nil {
			return connContext(ctx, c)
		}
		return ctx
	}
	s.Go(f.run)
	return f
}

func (f *Front) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l := r.Context().Value(loanKey{}).(*loan)
		l.beginRequest(w, r)
		switch {
		case l.state != nil && r.TLS == nil:
			r = r.WithContext(r.Context())
			r.TLS = l.state
		case l.state == nil && r.ProtoMajor == 2 && !f.protocols.UnencryptedHTTP2():
			http.Error(w, "HTTP/2 needs TLS here", http.StatusHTTPVersionNotSupported)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Handle serves plain HTTP on ln.
func (f *Front) Handle(ln *netio.Listener, options ...server.ListenerOption) {
	f.handle(ln, nil, options)
}

// HandleTLS serves HTTPS on ln, with a clone of config that offers the server's
// protocols by ALPN.
func (f *Front) HandleTLS(ln *netio.Listener, config *tls.Config, options ...server.ListenerOption) {
	if config == nil {
		panic("nethttp: HandleTLS needs a tls.Config")
	}
	config = config.Clone()
	config.NextProtos = slices.Clone(config.NextProtos)
	offer := func(name string, enabled bool) {
		if !enabled {
			config.NextProtos = slices.DeleteFunc(config.NextProtos, func(p string) bool { return p == name })
		} else if !slices.Contains(config.NextProtos, name) {
			config.NextProtos = append(config.NextProtos, name)
		}
	}
	offer("h2", f.protocols.HTTP2())
	offer("http/1.1", f.protocols.HTTP1())
	f.handle(ln, config, options)
}

func (f *Front) handle(ln *netio.Listener, config *tls.Config, options []server.ListenerOption) {
	server.HandleWorkers(f.server, ln, func(w *server.Worker) func(*netio.Conn) *visit {
		return func(c *netio.Conn) *visit { return f.newVisit(w, c, config) }
	}, options...)
}

func (f *Front) run(stopping, stopped context.Context) error {
	connState := f.http.ConnState
	f.http.ConnState = func(c net.Conn, state http.ConnState) {
		if l := loanOf(c); l != nil && state == http.StateIdle {
			l.endRequest()
		}
		if connState != nil {
			connState(c, state)
		}
	}
	served := make(chan error, 1)
	go func() { served <- f.http.Serve(f.lent) }()
	select {
	case err := <-served:
		return errors.Join(err, f.http.Close())
	case <-stopping.Done():
	}
	// Shutdown closes every idle connection, and drops a request that is on its way.
	for ticks, waiting := time.Tick(idleCheck), true; waiting; {
		select {
		case <-ticks:
			waiting = f.unsettled.Load() > 0
		case <-stopped.Done():
			waiting = false
		}
	}
	_ = f.http.Shutdown(stopped) // the server has closed whatever is left by then
	err := f.http.Close()
	<-served //nolint:errcheck // it only says that the server was closed
	return err
}

// A queue is the net.Listener of the http.Server.
type queue struct{ conns *tasksync.Chan[net.Conn] }

func (q queue) Accept() (net.Conn, error) {
	c, err := q.conns.Recv().Wait(context.Background())
	if err != nil {
		return nil, net.ErrClosed
	}
	return c, nil
}

func (q queue) Close() error {
	q.conns.Close()
	for c, err := q.conns.TryRecv(); err == nil; c, err = q.conns.TryRecv() {
		_ = c.Close() // nothing was written
	}
	return nil
}

// Addr stands for any number of listeners. A request's context has its own.
func (queue) Addr() net.Addr { return &net.TCPAddr{} }
