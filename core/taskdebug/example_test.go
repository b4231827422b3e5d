//go:build unix

package taskdebug_test

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/taskdebug"
)

func ExampleServerHandler() {
	s := server.New(pollerkit.NewPoll)

	mux := http.NewServeMux()
	mux.Handle("GET /debug/tasks", taskdebug.ServerHandler(s))
	debug := &http.Server{Addr: "127.0.0.1:6060", Handler: mux, ReadHeaderTimeout: time.Second}
	go func() { log.Print(debug.ListenAndServe()) }()
}

// A retry is a hand-written future that wraps another.
type retry struct{ pause *core.Timer }

func (r retry) Poll(cx *core.Context) (core.Void, error) { return r.pause.Poll(cx) }
func (r retry) Cancel()                                  { r.pause.Cancel() }

func (r retry) Describe(d *core.Description) {
	d.Add("the next attempt")
	core.Describe(d, r.pause)
}

func Example_describe() {
	ex := core.NewExecutor()
	core.Spawn(ex, retry{core.Sleep(time.Hour)})
	_, err := core.BlockOn(ex, core.AsyncVoid(func(*core.Co) error {
		go func() {
			defer ex.Close()
			fmt.Print(core.DumpTasks(ex).Groups[0].Where)
		}()
		return nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// the next attempt
	//   a timer
}
