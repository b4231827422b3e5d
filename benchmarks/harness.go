//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/benchmarks/internal/load"
)

// A harness holds what all rows share.
type harness struct {
	options
	progress   io.Writer
	temp       string
	loadCPU    int
	serverCPUs []int // all the others, in the order in which a server gets them
}

func (h *harness) sayf(format string, args ...any) { _, _ = fmt.Fprintf(h.progress, format, args...) }

func (h *harness) certFile() string { return filepath.Join(h.temp, "localhost.pem") }

func allowedCPUs() (cpus []int, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

// prepare picks the cores and builds the programs.
func (h *harness) prepare(rows []row) error {
	cpus, err := allowedCPUs()
	if err != nil {
		return err
	}
	if len(cpus) < 2 {
		return errors.New("the comparison needs two CPUs: one for the server, one for the load generator")
	}
	// Two threads of one core are numbered side by side or half the CPUs apart.
	// From three CPUs on, the first and the last are neither.
	h.loadCPU, h.serverCPUs = cpus[0], cpus[1:]
	slices.Reverse(h.serverCPUs)

	h.sayf("building\n")
	built := map[string]bool{}
	for _, r := range rows {
		for _, s := range r.servers {
			if !built[s.dir] {
				if err := h.build(s.dir, s.tags, true); err != nil {
					return err
				}
				built[s.dir] = true
			}
		}
	}
	return errors.Join(h.build("loadgen", "", false), writeCertificate(h.certFile()), os.MkdirAll(h.out, 0o777))
}

// obstacle says why a row cannot run here, if it cannot.
func obstacle(r row) string {
	if r.protocol == load.UDP && r.size > 65507 {
		return "a datagram holds 65,507 bytes at most"
	}
	need := r.conns + 64
	if r.protocol == load.Proxy {
		need += 5 * r.conns // io.Copy holds a pipe for each direction
	}
	var limit unix.Rlimit // Go raises a program's limit to the hard one
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && uint64(need) > limit.Max {
		return fmt.Sprintf("it needs %d descriptors, and `ulimit -Hn` allows %d", need, limit.Max)
	}
	return ""
}

// machine describes the run, in benchstat's keys and values.
func (h *harness) machine() [][2]string {
	facts := [][2]string{{"goos", runtime.GOOS}, {"goarch", runtime.GOARCH}, {"go", runtime.Version()}}
	info, _ := os.ReadFile("/proc/cpuinfo") // a fact that cannot be had is left out
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		facts = append(facts, [2]string{"cpu", string(model[1])})
	}
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		facts = append(facts, [2]string{"kernel", unix.ByteSliceToString(name.Release[:])})
	}
	return append(facts, [2]string{"cpus", fmt.Sprint(1 + len(h.serverCPUs))}, [2]string{"rounds", fmt.Sprintf("%d of %v", h.rounds, h.duration)})
}
