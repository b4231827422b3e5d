//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a server or a generator. It answers JSON on its descriptor 3,
// and exits when that closes.
type process struct {
	cmd     *exec.Cmd
	control *os.File
	replies *json.Decoder
	stdout  io.Reader
	stderr  bytes.Buffer // read only after stop
}

// startProcess runs a program with a GOMAXPROCS of procs, on the first procs of
// cpus, or on all of them if they are fewer.
func startProcess(cpus []int, procs int, path string, args []string, extra ...*os.File) (*process, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(path, args...), control: os.NewFile(uintptr(pair[0]), "control")}
	theirs := os.NewFile(uintptr(pair[1]), "control")
	defer theirs.Close()
	p.replies = json.NewDecoder(p.control)
	p.cmd.ExtraFiles = append([]*os.File{theirs}, extra...)
	p.cmd.Env = append(os.Environ(), "ROUSE_BENCH_PROBE=1", fmt.Sprint("GOMAXPROCS=", procs))
	p.cmd.Stderr = &p.stderr
	if p.stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, errors.Join(err, p.control.Close())
	}

	// A child inherits the affinity of the thread that starts it.
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked: the thread ends with the goroutine
		var set unix.CPUSet
		for _, cpu := range cpus[:min(procs, len(cpus))] {
			set.Set(cpu)
		}
		err := unix.SchedSetaffinity(0, &set)
		if err == nil {
			err = p.cmd.Start()
		}
		started <- err
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, p.control.Close())
	}
	return p, nil
}

// listening returns the address that a server announces.
func (p *process) listening() (string, error) {
	defer time.AfterFunc(time.Minute, p.kill).Stop()
	for lines := bufio.NewScanner(p.stdout); lines.Scan(); {
		if addr, ok := strings.CutPrefix(lines.Text(), "listening on "); ok {
			go func() { _, _ = io.Copy(io.Discard, p.stdout) }()
			return addr, nil
		}
	}
	return "", errors.New("the server did not start")
}

func call[Reply, Request any](p *process, request Request) (reply Reply, err error) {
	if err = json.NewEncoder(p.control).Encode(request); err == nil {
		err = p.replies.Decode(&reply)
	}
	if err != nil {
		return reply, fmt.Errorf("%s stopped", p.cmd.Path)
	}
	return reply, nil
}

// cpuTime is the user and system time of all threads, to the nanosecond if
// none is running.
func (p *process) cpuTime() (time.Duration, error) {
	var ts unix.Timespec
	err := unix.ClockGettime(int32(^p.cmd.Process.Pid<<3|2), &ts) // clock_getcpuclockid(3)
	return time.Duration(ts.Nano()), err
}

// memory has a server collect its garbage, and returns the bytes that are left.
func (p *process) memory() (live, rss float64, err error) {
	defer time.AfterFunc(time.Minute, p.kill).Stop()
	if live, err = call[float64](p, ""); err != nil {
		return 0, 0, err
	}
	// Unlike statm, this file is exact.
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p.cmd.Process.Pid))
	if err != nil {
		return 0, 0, err
	}
	_, kilobytes, _ := strings.Cut(string(text), "Rss:")
	_, err = fmt.Sscan(kilobytes, &rss)
	return live, rss * 1024, err
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

// stop ends the process, and returns the start of what it logged.
func (p *process) stop() string {
	p.kill()
	_ = p.cmd.Wait()
	_ = p.control.Close()
	return fmt.Sprintf("%.2000s", p.stderr.String())
}
