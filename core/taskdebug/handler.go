package taskdebug

import (
	"io"
	"net/http"

	"github.com/rouse-rt/rouse/core"
)

// Handler serves a dump of the executors' tasks.
func Handler(executors ...*core.Executor) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff") // a label may come from a peer
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, core.DumpTasks(executors...).String()) // the client may have left
	})
}
