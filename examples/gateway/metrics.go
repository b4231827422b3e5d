package main

import (
	"encoding/json"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/websocket"
)

func metrics(s *server.Server, hub *pubsub.Hub[*websocket.Prepared]) http.Handler {
	gauge := func(name, help string, value func() int64) {
		promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "gateway_" + name, Help: help}, func() float64 { return float64(value()) })
	}
	counter := func(name, help string, value func() int64) {
		promauto.NewCounterFunc(prometheus.CounterOpts{Name: "gateway_" + name + "_total", Help: help}, func() float64 { return float64(value()) })
	}
	allWorkers := func(field func(core.Stats) int64) func() int64 {
		return func() (sum int64) {
			for _, stats := range s.Stats().Workers {
				sum += field(stats)
			}
			return sum
		}
	}
	gauge("connections", "Open connections.", func() int64 { return s.Stats().Conns })
	counter("accepted", "Connections accepted.", func() int64 { return s.Stats().Accepted })
	counter("refused", "Connections refused by -max-per-ip.", func() int64 { return s.Stats().Refused })
	gauge("subscribers", "WebSocket clients.", func() int64 { return hub.Stats().Subscribers })
	gauge("topics", "Topics with subscribers.", func() int64 { return hub.Stats().Topics })
	counter("published", "Messages published.", func() int64 { return hub.Stats().Published })
	counter("delivered", "Messages written to subscribers.", func() int64 { return hub.Stats().Delivered })
	counter("slow_subscribers", "Subscribers dropped for being too far behind.", func() int64 { return hub.Stats().Aborted })
	gauge("tasks", "Live tasks.", allWorkers(func(s core.Stats) int64 { return s.Tasks }))
	counter("lost_bytes", "Output that was given up.", allWorkers(func(s core.Stats) int64 { return s.LostBytes }))
	return promhttp.Handler()
}

func debugHandler(s *server.Server) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	mux.HandleFunc("/debug/tasks", func(w http.ResponseWriter, _ *http.Request) {
		var workers []map[string]int
		for _, worker := range s.Workers() {
			tasks, _ := worker.Executor().Tasks().Wait() // a worker that has stopped has none
			workers = append(workers, tasks)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(workers) // the client may have left
	})
	return mux
}
