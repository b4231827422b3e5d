//go:build linux

package main

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse-rt/rouse/benchmarks/internal/load"
)

// A method is what a workload measures.
type method int

const (
	throughput method = iota // CPU a request, with each request sent when the last is answered
	churn                    // the same, with a new connection for each request
	latency                  // percentiles at a fixed rate
	quiet                    // CPU a request at low fixed rates, with the server mostly asleep
	memory                   // bytes an idle connection
)

// A workload gives a row for each of its connection counts and sizes.
type workload struct {
	name         string
	protocol     load.Protocol
	method       method
	conns, sizes []int
}

var workloads = []workload{
	{"echo", load.Echo, throughput, []int{1, 100, 1000, 10000}, []int{64, 512, 64 << 10}},
	{"churn", load.Echo, churn, []int{100}, []int{64}},
	{"udp", load.UDP, throughput, []int{64}, []int{512}},
	// On 1,000 connections the tail is the same for every server, the floor included.
	{"latency", load.Echo, latency, []int{100}, []int{512}},
	{"quiet", load.Echo, quiet, []int{10000}, []int{64}},
	{"idle", load.Echo, memory, []int{10000}, []int{64}},
	{"kv", load.KV, throughput, []int{100}, []int{64}},
	{"kv-tls", load.KVTLS, throughput, []int{100}, []int{64}},
	{"publish", load.Publish, throughput, []int{10000}, []int{64}},
	{"proxy", load.Proxy, throughput, []int{100}, []int{64}},
	{"proxy-bulk", load.Proxy, throughput, []int{4}, []int{4 << 20}},
	{"tls", load.TLS, throughput, []int{100}, []int{64, 64 << 10}},
	{"tls-handshake", load.TLS, churn, []int{1}, []int{64}},
	{"tls-idle", load.TLS, memory, []int{1000}, []int{64, 64 << 10}},
	{"ws-echo", load.WSEcho, throughput, []int{100}, []int{64, 4 << 10, 1 << 20}},
	{"ws-connect", load.WSEcho, churn, []int{100}, []int{64}},
	{"ws-idle", load.Gateway, memory, []int{10000}, []int{64}},
	{"wss-idle", load.GatewayTLS, memory, []int{10000}, []int{64, 64 << 10}},
	{"fanout", load.Gateway, throughput, []int{10000}, []int{64}},
}

// Unless the flags say otherwise, a gateway has this many topics, and a subscriber this many.
const defaultTopics, defaultSubs = 1000, 3

// A fan-out has a row for each of these numbers of publishes in flight.
var fanoutInFlight = []int{1, 16}

// A quiet workload has a row for each of these rates and values of GOMAXPROCS.
var (
	quietRates = []float64{500, 5000}
	quietProcs = []int{1, 2, 8}
)

func workloadNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

// A row is one comparison: the same load on several servers.
type row struct {
	workload
	conns, size int
	servers     []server
	procs       int     // the server's GOMAXPROCS
	rate        float64 // requests a second in a quiet row
	shape       load.Shape
}

// name is in benchstat's form.
func (r row) name() string {
	size := fmt.Sprint(r.size, "B")
	if r.size%(1<<20) == 0 {
		size = fmt.Sprint(r.size>>20, "MB")
	} else if r.size%(1<<10) == 0 {
		size = fmt.Sprint(r.size>>10, "KB")
	}
	name := fmt.Sprintf("%s/conns=%d/size=%s", r.workload.name, r.conns, size)
	if r.method == quiet {
		name += fmt.Sprintf("/rate=%s/procs=%d", strconv.FormatFloat(r.rate, 'f', -1, 64), r.procs)
	}
	if r.protocol.Gateway() && (r.shape.Topics != defaultTopics || r.shape.Subs != defaultSubs) {
		name += fmt.Sprintf("/topics=%d/subs=%d", r.shape.Topics, r.shape.Subs)
	}
	if r.shape.InFlight > 0 {
		name += fmt.Sprint("/inflight=", r.shape.InFlight)
	}
	return name
}

// variants returns r, or the several rows of a quiet workload or a fan-out.
func (r row) variants(o options) (rows []row) {
	r.shape = load.Shape{Topics: o.topics, Subs: o.subs}
	switch {
	case r.method == quiet:
		rates := quietRates
		if o.rate > 0 {
			rates = []float64{o.rate}
		}
		for _, r.rate = range rates {
			for _, r.procs = range quietProcs {
				rows = append(rows, r)
			}
		}
	case r.protocol.Gateway() && r.method == throughput:
		for _, r.shape.InFlight = range fanoutInFlight {
			rows = append(rows, r)
		}
	default:
		rows = append(rows, r)
	}
	return rows
}

// plan lists the rows that the options choose.
func plan(o options) (rows []row, err error) {
	if err := errors.Join(known("workload", o.workloads, workloadNames()), known("server", o.servers, serverNames())); err != nil {
		return nil, err
	}
	for _, w := range workloads {
		entrants := slices.DeleteFunc(servers(), func(s server) bool { return !s.runs(w) || !chosen(o.servers, s.name) })
		if !chosen(o.workloads, w.name) || len(entrants) == 0 {
			continue
		}
		if o.baseline != "" {
			entrants = withBaseline(entrants, o.baseline)
		}
		if len(o.conns) > 0 {
			w.conns = o.conns
		}
		if len(o.sizes) > 0 {
			w.sizes = o.sizes
		}
		for _, conns := range w.conns {
			for _, size := range w.sizes {
				rows = append(rows, row{workload: w, conns: conns, size: size, servers: entrants, procs: 1}.variants(o)...)
			}
		}
	}
	if len(rows) == 0 {
		return nil, errors.New("none of those servers runs any of those workloads")
	}
	return rows, nil
}

func chosen(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool {
		ok, _ := path.Match(p, name) // a malformed pattern matches nothing, which known reports
		return ok
	})
}

func known(kind string, patterns, names []string) error {
	for _, p := range patterns {
		if !slices.ContainsFunc(names, func(name string) bool { return chosen([]string{p}, name) }) {
			return fmt.Errorf("no %s is called %q; choose from %s", kind, p, strings.Join(names, ", "))
		}
	}
	return nil
}
