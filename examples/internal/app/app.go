// Package app is the set-up that the example servers share: flags, the line
// that says where they listen, and stopping on a signal.
package app

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/examples/pollers"
)

// Grace is how long handlers get after a signal.
const Grace = time.Second

// An App holds the common flags.
type App struct {
	Addr    string
	Poller  pollers.Poller
	Workers int
}

// Main parses the flags, those that the example has defined too, and calls run
// with a context that SIGINT or SIGTERM ends. Any error but the context's exits
// with status 1.
func Main(run func(ctx context.Context, a App) error) {
	a := App{Poller: pollers.All[0]}
	flag.StringVar(&a.Addr, "addr", "127.0.0.1:8080", "`address` to listen on; port 0 picks a free one")
	flag.Var(&a.Poller, "poller", "`name` of the poller: "+pollers.Names())
	flag.IntVar(&a.Workers, "workers", runtime.GOMAXPROCS(0), "`number` of executors")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; see -help", flag.Arg(0))
	}
	if a.Workers < 1 {
		log.Fatal("-workers must be at least 1")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := run(ctx, a); err != nil && err != ctx.Err() {
		log.Fatal(err)
	}
}

// Announce tells whoever started the server that it is ready.
func Announce(addr net.Addr) { fmt.Println("listening on", addr) }

// Listen listens on -addr and announces it.
func (a App) Listen() (*netio.Listener, error) {
	ln, err := netio.Listen("tcp", a.Addr)
	if err == nil {
		Announce(ln.Addr())
	}
	return ln, err
}

// NewExecutor returns an executor on -poller.
func (a App) NewExecutor() (*core.Executor, error) {
	p, err := a.Poller.New()
	if err != nil {
		return nil, err
	}
	return core.NewExecutor(core.WithPoller(p)), nil
}

// Options returns the server's options for these flags.
func (a App) Options() []server.Option {
	return []server.Option{server.WithWorkers(a.Workers), server.WithGrace(Grace)}
}
