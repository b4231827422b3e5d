// Httpbridge runs an unchanged net/http server on connections that executors
// serve. GET / answers 200, and /debug/vars shows the executors' stats.
package main

import (
	"context"
	"expvar"
	"fmt"
	"log"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

func hello(w http.ResponseWriter, r *http.Request) {
	if _, err := fmt.Fprintln(w, "hello,", r.RemoteAddr); err != nil {
		log.Print(err)
	}
}

func main() { app.Main(run) }

func run(ctx context.Context, a app.App) error {
	executors := make([]*core.Executor, a.Workers)
	for i := range executors {
		ex, err := a.NewExecutor()
		if err != nil {
			return err
		}
		defer ex.Close()
		executors[i] = ex
	}
	expvar.Publish("executors", expvar.Func(func() any {
		stats := make([]core.Stats, len(executors))
		for i, ex := range executors {
			stats[i] = ex.Stats()
		}
		return stats
	}))
	http.HandleFunc("GET /{$}", hello)
	srv := &http.Server{ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}

	ln, err := a.Listen()
	if err != nil {
		return err
	}
	bridged := stream.NetListener(executors[0], ln, executors[1:]...)

	var stopped core.Shared[core.Void]
	group, ctx := errgroup.WithContext(ctx)
	for _, ex := range executors {
		group.Go(func() error {
			_, err := core.BlockOn(ex, &stopped) // returns once its connections are closed too
			return err
		})
	}
	group.Go(func() error {
		if err := srv.Serve(bridged); err != http.ErrServerClosed {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		defer stopped.Complete(core.Void{}, nil)
		grace, cancel := context.WithTimeout(context.Background(), app.Grace)
		defer cancel()
		if err := srv.Shutdown(grace); err != context.DeadlineExceeded {
			return err
		}
		return srv.Close()
	})
	return group.Wait()
}
