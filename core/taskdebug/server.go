package taskdebug

import (
	"net/http"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/server"
)

// ServerHandler serves a dump of all of s's workers, numbered by their Index. It
// may be made before s runs.
//
// If s itself serves the handler, through nethttp, a request that lands on a
// blocked worker is never read. A listener of net/http's own always answers.
func ServerHandler(s *server.Server) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var executors []*core.Executor
		for _, worker := range s.Workers() {
			executors = append(executors, worker.Executor())
		}
		if executors == nil {
			http.Error(w, "the server has not started", http.StatusServiceUnavailable)
			return
		}
		Handler(executors...).ServeHTTP(w, r)
	})
}
