// Httpbridge runs an ordinary net/http server on a server's workers. GET / answers
// 200, and /debug/vars shows the server's stats. GET /events is a stream of
// server-sent events, which a task sends without a goroutine.
package main

import (
	"context"
	"errors"
	"expvar"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/examples/internal/app"
	"github.com/rouse-rt/rouse/examples/internal/web"
)

//go:generate go tool asyncgen

func main() {
	app.Main(func(ctx context.Context, a app.App) error {
		s := web.NewServer(a)
		expvar.Publish("server", expvar.Func(func() any { return s.Stats() }))
		http.HandleFunc("GET /{$}", hello)
		http.HandleFunc("GET /events", events)
		return web.Run(ctx, a, s, http.DefaultServeMux)
	})
}

func hello(w http.ResponseWriter, r *http.Request) {
	if _, err := fmt.Fprintln(w, "hello,", r.RemoteAddr); err != nil {
		log.Print(err)
	}
}

const (
	period     = time.Second
	eventsHead = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n"
)

func event() []byte { return fmt.Appendf(nil, "data: %s\n\n", time.Now().Format(time.TimeOnly)) }

func events(w http.ResponseWriter, r *http.Request) {
	err := nethttp.Hijack(w, r, func(worker *server.Worker, c stream.Conn) core.Future[core.Void] {
		return tellTimeFuture(worker, stream.New(c))
	})
	if errors.Is(err, http.ErrNotSupported) {
		err = tellTimeInPlace(w, r)
	}
	if err != nil {
		log.Print(err)
	}
}

//rouse:future
func tellTime(co *core.Co, worker *server.Worker, s *stream.Stream) error {
	defer s.Close()
	var sel future.Selector
	ticks := core.NewInterval(period)
	for next := append([]byte(eventsHead), event()...); ; next = event() {
		if err := s.TryWrite(co.Context(), next); err != nil {
			return err // the client has gone, or reads nothing
		}
		// A client says nothing more, so a read ends only when it leaves.
		won, err := core.Await(co, future.Select3(&sel, ticks.Tick(), s.ReadAvailable(), worker.Stopping()))
		if won.Arm != future.First {
			return err
		}
	}
}

// tellTimeInPlace serves HTTP/2, where a request has no connection of its own.
func tellTimeInPlace(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "text/event-stream")
	for ticks := time.Tick(period); ; {
		if _, err := w.Write(event()); err != nil {
			return err
		}
		if err := http.NewResponseController(w).Flush(); err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-r.Context().Done():
			return nil
		}
	}
}
