// Package child starts an example server as a process and stops it again.
package child

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Server is a running example.
type Server struct {
	// Addr is where it listens.
	Addr string

	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
	err            error // set before exited is closed
}

// Start starts cmd and waits for its "listening on" line.
func Start(cmd *exec.Cmd) (*Server, error) {
	s := &Server{cmd: cmd, exited: make(chan struct{})}
	firstLine := make(chan struct{})
	s.stdout.sawLine = sync.OnceFunc(func() { close(firstLine) })
	cmd.Stdout, cmd.Stderr = &s.stdout, &s.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		s.err = cmd.Wait()
		close(s.exited)
	}()
	select {
	case <-firstLine:
	case <-s.exited:
	case <-time.After(30 * time.Second):
	}
	line, _, _ := strings.Cut(s.Stdout(), "\n")
	addr, ok := strings.CutPrefix(line, "listening on ")
	if !ok {
		return nil, fmt.Errorf("%s did not start: %q: %v", cmd.Path, line, s.Stop(time.Second))
	}
	s.Addr = addr
	return s, nil
}

// Stdout returns what the server has printed so far.
func (s *Server) Stdout() string { return s.stdout.String() }

// Stderr returns what the server has logged so far.
func (s *Server) Stderr() string { return s.stderr.String() }

// Signal sends sig to the process.
func (s *Server) Signal(sig os.Signal) error { return s.cmd.Process.Signal(sig) }

// Stop sends SIGTERM and calls Wait.
func (s *Server) Stop(limit time.Duration) error {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have exited already
	return s.Wait(limit)
}

// Wait fails unless the server exits with status 0 in time. It kills one that is late.
func (s *Server) Wait(limit time.Duration) error {
	select {
	case <-s.exited:
	case <-time.After(limit):
		_ = s.cmd.Process.Signal(syscall.SIGQUIT) // Go prints where it is stuck
		<-s.exited
		return fmt.Errorf("still running after %v\n%s", limit, s.Stderr())
	}
	if s.err != nil {
		return fmt.Errorf("%w\n%s", s.err, s.Stderr())
	}
	return nil
}

type output struct {
	mu      sync.Mutex
	buf     bytes.Buffer
	sawLine func()
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sawLine != nil && bytes.ContainsRune(p, '\n') {
		o.sawLine()
	}
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}
