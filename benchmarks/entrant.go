//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/rouse-rt/rouse/benchmarks/internal/load"
	"github.com/rouse-rt/rouse/benchmarks/internal/report"
)

// An entrant is a server in one row, with a generator of its own: one process
// could not hold the connections to all servers at once.
type entrant struct {
	spec              server
	server, generator *process
	job               load.Job
	upstream          []*os.File // a proxy's listener, for the generator
	series            report.Series
	err               error // the first failure, after which it sits out
}

// A field is the entrants of a row.
type field []*entrant

// each runs step on the entrants that have not failed.
func (f field) each(step func(*entrant) error) {
	for _, e := range f {
		if e.err != nil {
			continue
		}
		if err := step(e); err != nil {
			e.err = fmt.Errorf("%w\n%s", err, e.stop())
		}
	}
}

// turn gives the order of a round. Each server comes at different places, and
// after different neighbours.
func (f field) turn(round int) field {
	first := round / 2 % len(f)
	order := slices.Concat(f[first:], f[:first])
	if round%2 == 1 {
		slices.Reverse(order)
	}
	return order
}

// start runs the server.
func (h *harness) start(r row, e *entrant) (err error) {
	var upstream string
	if r.protocol == load.Proxy {
		ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		defer ln.Close()
		file, err := ln.File()
		if err != nil {
			return err
		}
		upstream, e.upstream = ln.Addr().String(), []*os.File{file}
	}
	if e.server, err = startProcess(h.serverCPUs, r.procs, binary(e.spec.dir), e.spec.args(r, upstream, h.certFile())); err != nil {
		return err
	}
	e.job = load.Job{Protocol: r.protocol, Conns: r.conns, Size: r.size, Churn: r.method == churn, Cert: h.certFile(), Shape: r.shape}
	e.job.Addr, err = e.server.listening()
	return err
}

// connect runs the generator, which makes one request on each connection.
func (h *harness) connect(e *entrant) (err error) {
	if e.generator, err = startProcess([]int{h.loadCPU}, 1, binary("loadgen"), nil, e.upstream...); err != nil {
		return err
	}
	_, err = call[load.Result](e.generator, e.job)
	return err
}

// stop ends both processes, and returns what they logged.
func (e *entrant) stop() (logs string) {
	for _, p := range []*process{e.generator, e.server} {
		if p != nil {
			logs += p.stop()
		}
	}
	for _, f := range e.upstream {
		_ = f.Close()
	}
	e.generator, e.server, e.upstream = nil, nil, nil
	return logs
}
