//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/benchmarks/internal/load"
	"github.com/rouse-rt/rouse/benchmarks/internal/report"
)

// settle is ample for a server to go back to sleep after its last reply.
const settle = 2 * time.Millisecond

// measure runs a row. A server that fails is marked, and the others go on.
func (h *harness) measure(r row) (report.Table, error) {
	table := report.Table{Name: r.name(), Skipped: obstacle(r)}
	if table.Skipped != "" {
		h.sayf("skipped: %s", table.Skipped)
		return table, nil
	}
	var f field
	for _, s := range r.servers {
		f = append(f, &entrant{spec: s, series: report.Series{Server: s.name, Role: s.role}})
	}
	switch r.method {
	case memory:
		table.Metrics = []report.Metric{report.Live, report.RSS}
		h.measureMemory(r, f)
	case latency:
		table.Metrics = []report.Metric{report.P99, report.P50, report.P999, report.CPU, report.Rate}
		h.measureTime(r, f)
	case quiet:
		table.Metrics = []report.Metric{report.CPU, report.P50, report.Rate}
		h.measureTime(r, f)
	default:
		table.Metrics = []report.Metric{report.CPU, report.Rate, report.ServerBusy, report.GeneratorBusy}
		h.measureTime(r, f)
	}
	var failures []error
	for _, e := range f {
		if e.stop(); e.err != nil {
			e.series.Samples = nil
			failures = append(failures, fmt.Errorf("%s, %s: %w", r.name(), e.spec.name, e.err))
		}
		table.Series = append(table.Series, e.series)
	}
	return table, errors.Join(failures...)
}

// measureMemory needs a new process for each round. Memory hardly varies, so
// it takes few.
func (h *harness) measureMemory(r row, f field) {
	idle, rounds, atOnce := settle, min(h.rounds, 2), 1
	if r.protocol.Secure() {
		idle = max(idle, h.idle)
	}
	if r.protocol == load.GatewayTLS {
		// Its handshakes take long, and in each one side waits for the other.
		rounds, atOnce = 1, 2
	}
	connecting := make(chan struct{}, atOnce)
	measure := func(e *entrant) error {
		live0, rss0, err := e.server.memory()
		if err == nil {
			err = h.connect(e)
		}
		<-connecting // this server idles while the next is loaded
		if err != nil {
			return err
		}
		time.Sleep(idle)
		live, rss, err := e.server.memory()
		if err != nil {
			return err
		}
		n := float64(r.conns)
		e.series.Samples = append(e.series.Samples, report.Sample{report.Live: (live - live0) / n, report.RSS: (rss - rss0) / n})
		e.stop()
		return nil
	}
	for range rounds {
		f.each(func(e *entrant) error { return h.start(r, e) })
		var measuring sync.WaitGroup
		f.each(func(e *entrant) error {
			connecting <- struct{}{}
			measuring.Go(func() { field{e}.each(measure) })
			return nil
		})
		measuring.Wait()
		h.sayf(".")
	}
}

// measureTime keeps all servers and their connections up, and loads them in
// turn, so that a change in the machine's speed reaches them all alike.
func (h *harness) measureTime(r row, f field) {
	round, rounds := load.Round{Duration: h.duration}, h.rounds
	run := func(e *entrant) error { return e.run(round) }
	// Servers first: a listener needs a port that no connection has.
	f.each(func(e *entrant) error { return h.start(r, e) })
	f.each(h.connect)
	f.each(run)

	var warm report.Series
	f.each(func(e *entrant) error {
		warm.Samples, e.series.Samples = append(warm.Samples, e.series.Samples...), nil
		return nil
	})
	switch r.method {
	case quiet:
		// Few requests come, so a round is long and there are fewer of them.
		round.Rate, round.Duration, rounds = r.rate, 10*h.duration, (rounds+3)/4
	case latency:
		// A server that has waited its turn starts with cold caches, which would be the whole tail.
		round.LeadIn, round.Duration = h.duration/2, 3*h.duration
		if round.Rate = h.rate; h.rate == 0 {
			round.Rate = math.Ceil(warm.Median(report.Rate) / 2)
		}
	}
	if h.profile {
		f.each(func(e *entrant) error {
			_, err := call[float64](e.server, filepath.Join(h.out, report.FileName(r.name())+"-"+e.spec.name+".prof"))
			return err
		})
	}
	for i := range rounds {
		f.turn(i).each(run)
		h.sayf(".")
	}
	if h.profile {
		f.each(func(e *entrant) error {
			_, _, err := e.server.memory() // ends the profile
			return err
		})
	}
}

// run applies a round of load and records it.
func (e *entrant) run(round load.Round) error {
	before, err := e.server.cpuTime()
	if err != nil {
		return err
	}
	res, err := call[load.Result](e.generator, round)
	if err != nil {
		return err
	}
	time.Sleep(settle)
	after, err := e.server.cpuTime()
	cpu, n := after-before, float64(res.Requests)
	micros := func(d time.Duration) float64 { return float64(d) / 1e3 }
	percent := func(d time.Duration) float64 { return min(100, 100*float64(d)/float64(res.Elapsed)) }
	e.series.Samples = append(e.series.Samples, report.Sample{
		report.Requests:      n,
		report.CPU:           micros(cpu) / n,
		report.Rate:          n / res.Elapsed.Seconds(),
		report.ServerBusy:    percent(cpu),
		report.GeneratorBusy: percent(res.Elapsed - res.Idle),
		report.P50:           micros(res.P50),
		report.P99:           micros(res.P99),
		report.P999:          micros(res.P999),
	})
	return err
}
