package main

import (
	"net/http"
	"net/http/pprof"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/taskdebug"
	"github.com/rouse-rt/rouse/core/websocket"
)

func metrics(s *server.Server, hub *pubsub.Hub[*websocket.Prepared]) http.Handler {
	gauge := func(name, help string, value func() int64) {
		promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "gateway_" + name, Help: help}, func() float64 { return float64(value()) })
	}
	counter := func(name, help string, value func() int64) {
		promauto.NewCounterFunc(prometheus.CounterOpts{Name: "gateway_" + name + "_total", Help: help}, func() float64 { return float64(value()) })
	}
	gauge("connections", "Open connections.", func() int64 { return s.Stats().Conns })
	counter("accepted", "Connections accepted.", func() int64 { return s.Stats().Accepted })
	counter("refused", "Connections refused by -max-per-ip.", func() int64 { return s.Stats().Refused })
	gauge("subscribers", "WebSocket clients.", func() int64 { return hub.Stats().Subscribers })
	gauge("topics", "Topics with subscribers.", func() int64 { return hub.Stats().Topics })
	counter("published", "Messages published.", func() int64 { return hub.Stats().Published })
	counter("delivered", "Messages written to subscribers.", func() int64 { return hub.Stats().Delivered })
	counter("missed", "Messages for subscribers that were closing or gone.", func() int64 { return hub.Stats().Missed })
	counter("slow_subscribers", "Subscribers dropped for being too far behind.", func() int64 { return hub.Stats().Aborted })
	prometheus.MustRegister(workerMetrics(s))
	return promhttp.Handler()
}

// workerMetrics has a series for each worker: a sum would hide one that is stuck.
func workerMetrics(s *server.Server) prometheus.CollectorFunc {
	return func(out chan<- prometheus.Metric) {
		for i, w := range s.Stats().Workers {
			put := func(kind prometheus.ValueType, name, help string, value float64) {
				desc := prometheus.NewDesc("gateway_worker_"+name, help, []string{"worker"}, nil)
				out <- prometheus.MustNewConstMetric(desc, kind, value, strconv.Itoa(i))
			}
			const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
			put(gauge, "tasks", "Live tasks.", float64(w.Tasks))
			put(gauge, "ready_tasks", "The length of the ready queue.", float64(w.Ready))
			put(counter, "busy_seconds_total", "Time spent in tasks.", w.Busy.Seconds())
			put(counter, "delay_seconds_total", "Sampled waits from ready to polled.", w.Delay.Seconds())
			put(counter, "delay_samples_total", "The number of those samples.", float64(w.DelaySamples))
			put(gauge, "longest_delay_seconds", "The longest recent sample.", w.LongestDelay.Seconds())
			put(gauge, "longest_poll_seconds", "The longest recent poll.", w.LongestPoll.Seconds())
			put(counter, "stalls_total", "Polls that blocked the worker.", float64(w.Stalls))
			put(gauge, "blocked_seconds", "How long the worker has been blocked.", w.Blocked.Seconds())
			put(gauge, "queued_bytes", "Output that waits for room in the kernel.", float64(w.QueuedBytes))
			put(counter, "lost_bytes_total", "Output that was given up.", float64(w.LostBytes))
		}
	}
}

func debugHandler(s *server.Server) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	mux.Handle("/debug/tasks", taskdebug.ServerHandler(s))
	return mux
}
