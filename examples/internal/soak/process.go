//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/internal/soak/probe"
)

// A process is a running server. Clients share it; only its target asks or stops it.
type process struct {
	service
	*child.Server
	probe   *os.File
	workers int

	// Once the server is stopping, its port may go to somebody else. So a client
	// holds door while it looks at stopping and dials.
	door     sync.RWMutex
	stopping atomic.Bool
	exited   context.Context
	exit     func()

	famine                  atomic.Int64 // odd while descriptors are short
	checked, rude, received atomic.Int64
}

// with starts a server for use, which has to stop it unless it fails.
func (t target) with(use func(*process) error) error {
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer ours.Close()
	workers := 1 + t.random.IntN(3)
	cmd := exec.Command(filepath.Join(t.dir, t.program), "-probe", "-addr", "127.0.0.1:0", "-poller", t.poller, "-workers", strconv.Itoa(workers))
	cmd.Args, cmd.Stdin = append(cmd.Args, t.args...), theirs
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(1+t.random.IntN(3)), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	s, err := child.Start(cmd)
	_ = theirs.Close() // the server has its own copy
	if err != nil {
		return err
	}
	p := &process{service: t.service, Server: s, probe: ours, workers: workers}
	p.exited, p.exit = context.WithCancel(context.Background())
	defer p.exit()
	if err = use(p); err != nil && !p.stopping.Load() {
		dump := s.Wait(0) // kills it, and has its log and stacks
		if !errors.Is(err, context.Canceled) {
			log.Printf("%v, with %d workers: %v", t, workers, dump)
		}
	}
	return err
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // or another server could inherit them
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	err = syscall.SetNonblock(fds[0], true) // for deadlines
	return os.NewFile(uintptr(fds[0]), "probe"), os.NewFile(uintptr(fds[1]), "probe"), err
}

func (p *process) ask(r probe.Request) (u probe.Usage, err error) {
	if err := errors.Join(p.probe.SetDeadline(time.Now().Add(patience)), json.NewEncoder(p.probe).Encode(r)); err != nil {
		return u, err
	}
	err = json.NewDecoder(p.probe).Decode(&u)
	return u, err
}

// unlessStopping calls send while the port is sure to be the server's.
func (p *process) unlessStopping(send func() error) error {
	p.door.RLock()
	defer p.door.RUnlock()
	if p.stopping.Load() {
		return net.ErrClosed
	}
	return send()
}

func (p *process) dial() (c net.Conn, err error) {
	err = p.unlessStopping(func() error {
		if c, err = net.DialTimeout(p.network, p.Addr, patience); err != nil {
			return err
		}
		return c.SetDeadline(time.Now().Add(patience))
	})
	return c, err
}

func (p *process) stop() error {
	p.door.Lock()
	p.stopping.Store(true)
	p.door.Unlock()
	defer p.exit()
	if err := p.Stop(patience); err != nil {
		return err
	}
	return p.checkLog()
}

// alarming matches what no client should be able to make a server log.
var alarming = regexp.MustCompile(`(?m)^.*(panic|DATA RACE|ERROR|bad file descriptor|another executor|ErrPending|rouse: pending).*$`)

func (p *process) checkLog() error {
	logged := p.Stderr()
	if at := alarming.FindStringIndex(logged); at != nil {
		return fmt.Errorf("the server logged:\n%.8000s", logged[at[0]:])
	}
	return nil
}
