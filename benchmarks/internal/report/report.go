// Package report turns samples into tables, charts and benchstat's format.
package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Report is the outcome of a run.
type Report struct {
	Machine [][2]string // keys and values
	Tables  []Table
}

// A Table compares servers under one load.
type Table struct {
	Name    string
	Metrics []Metric // the first is the headline
	Series  []Series
	Skipped string // the reason, if it did not run
}

// A Role says how a server is compared.
type Role int

// The roles.
const (
	Rouse Role = iota
	Peer
	Floor
)

// A Series is a server's samples, one a round. It has none if the server failed.
type Series struct {
	Server  string
	Role    Role
	Samples []Sample
}

// A Sample is what one round measured.
type Sample map[Metric]float64

// A Metric is a measured quantity.
type Metric struct {
	Title string
	Unit  string  // for benchstat
	scale float64 // to that unit
	cost  bool    // less is better, and it is compared with the best peer
}

// The metrics.
var (
	Requests      = Metric{Title: "requests"}
	CPU           = Metric{"CPU µs/request", "cpu-ns/op", 1e3, true}
	Rate          = Metric{"requests/s", "req/s", 1, false}
	ServerBusy    = Metric{Title: "server %"}
	GeneratorBusy = Metric{Title: "generator %"}
	P50           = Metric{"p50 µs", "p50-ns", 1e3, true}
	P99           = Metric{"p99 µs", "p99-ns", 1e3, true}
	P999          = Metric{"p99.9 µs", "p99.9-ns", 1e3, true}
	Live          = Metric{"live B/connection", "live-B/conn", 1, true}
	RSS           = Metric{"RSS B/connection", "rss-B/conn", 1, true}
)

// FileName makes a table's name fit for a file.
func FileName(table string) string {
	return strings.NewReplacer("/conns=", "-", "/size=", "-", "/rate=", "-", "/procs=", "-",
		"/topics=", "-", "/subs=", "-", "/inflight=", "-").Replace(table)
}

// summaryTables are the gateway's job, which summary.svg shows.
var summaryTables = []string{
	"ws-idle/conns=10000/size=64B", "wss-idle/conns=10000/size=64B",
	"fanout/conns=10000/size=64B/inflight=1", "fanout/conns=10000/size=64B/inflight=16",
}

// Save writes results.md, results.txt for benchstat, and the charts.
func (r Report) Save(dir string) error {
	errs := []error{
		os.WriteFile(filepath.Join(dir, "results.md"), []byte(r.Markdown()), 0o666),
		os.WriteFile(filepath.Join(dir, "results.txt"), []byte(r.benchstat()), 0o666),
	}
	var summary []Table
	for _, t := range r.Tables {
		if len(t.finishers()) == 0 {
			continue
		}
		errs = append(errs, saveChart(filepath.Join(dir, FileName(t.Name)+".svg"), t))
		if slices.Contains(summaryTables, t.Name) {
			summary = append(summary, t)
		}
	}
	if len(summary) > 0 {
		errs = append(errs, saveChart(filepath.Join(dir, "summary.svg"), summary...))
	}
	return errors.Join(errs...)
}

func (r Report) benchstat() string {
	var b []byte
	for _, fact := range r.Machine {
		b = fmt.Appendf(b, "%s: %s\n", fact[0], fact[1])
	}
	for _, t := range r.Tables {
		for _, s := range t.Series {
			for _, sample := range s.Samples {
				b = fmt.Appendf(b, "Benchmark%s%s/server=%s %.0f", strings.ToUpper(t.Name[:1]), t.Name[1:], s.Server, max(1, sample[Requests]))
				for _, m := range t.Metrics {
					if m.Unit != "" {
						b = fmt.Appendf(b, " %.1f %s", sample[m]*m.scale, m.Unit)
					}
				}
				b = append(b, '\n')
			}
		}
	}
	return string(b)
}

func (t Table) finishers() []Series {
	return slices.DeleteFunc(slices.Clone(t.Series), func(s Series) bool { return len(s.Samples) == 0 })
}
