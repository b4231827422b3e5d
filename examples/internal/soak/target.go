//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/examples/internal/soak/probe"
)

const (
	clients = 4 // at once, for each process
	// heapSlackKB allows for tables and free lists that keep their largest size.
	heapSlackKB = 256
	// pipeEnds allows for the pipe that an executor opens when it is first kept busy.
	pipeEnds = 2
)

// A target is a service on one poller. One goroutine drives it.
type target struct {
	service
	dir, poller string
	random      *rand.Rand
}

func (t target) String() string { return t.name + "/" + t.poller }

// soak keeps one process for all rounds, so that a slow leak adds up.
func (t target) soak(ctx context.Context, end time.Time) error {
	return t.with(func(p *process) error {
		start, err := p.warmUp(fork(t.random))
		if err != nil {
			return fmt.Errorf("warming up: %w", err)
		}
		rounds, now := 0, start
		for ; rounds == 0 || time.Now().Before(end); rounds++ {
			err := t.load(ctx, p, func() error {
				time.Sleep(upTo(t.random, 4*time.Second))
				return p.starve(start.Sockets+start.Files+t.random.IntN(8), upTo(t.random, time.Second))
			})
			if err == nil {
				now, err = p.settle(start)
			}
			if err == nil {
				err = t.with(func(twin *process) error { return t.stopUnderLoad(ctx, twin) })
			}
			if err != nil {
				return fmt.Errorf("round %d: %w", rounds+1, err)
			}
		}
		if err := t.stopUnderLoad(ctx, p); err != nil {
			return err
		}
		fmt.Printf("%-18v %3d rounds %6d checked %6d rude %6d MB   sockets %d → %d   files %2d → %2d   goroutines %2d → %2d   heap %4d → %4d KB\n",
			t, rounds, p.checked.Load(), p.rude.Load(), p.received.Load()>>20,
			start.Sockets, now.Sockets, start.Files, now.Files, start.Goroutines, now.Goroutines, start.HeapKB, now.HeapKB)
		return nil
	})
}

// load keeps clients coming while event runs, and then lets them finish.
func (t target) load(ctx context.Context, p *process, event func() error) error {
	busy, done := context.WithCancel(ctx)
	group, busy := errgroup.WithContext(busy)
	for i := range clients {
		random := fork(t.random)
		group.Go(func() error {
			for ; busy.Err() == nil; time.Sleep(upTo(random, 20*time.Millisecond)) {
				if err := p.visit(p.manners[random.IntN(len(p.manners))], i%2 == 0, fork(random)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := event()
	done()
	return errors.Join(err, group.Wait(), ctx.Err())
}

func (t target) stopUnderLoad(ctx context.Context, p *process) error {
	err := t.load(ctx, p, func() error {
		time.Sleep(upTo(t.random, 500*time.Millisecond))
		if t.network == "tcp" && t.random.IntN(2) == 0 { // one that outlasts the grace period
			c, err := p.dial()
			if err != nil {
				return err
			}
			defer c.Close()
		}
		return p.stop()
	})
	if err != nil {
		return fmt.Errorf("stopping under load: %w", err)
	}
	return nil
}

// warmUp has the server make what it makes only once, and returns its usage then.
func (p *process) warmUp(random *rand.Rand) (probe.Usage, error) {
	visits := 8 // enough to reach every worker
	if p.network == "udp" {
		visits = 100 // the kernel picks one at random
	}
	for range visits {
		if err := p.visit(p.manners[0], false, random); err != nil {
			return probe.Usage{}, err
		}
	}
	if err := p.tidy(); err != nil {
		return probe.Usage{}, err
	}
	time.Sleep(200 * time.Millisecond) // for the last client's descriptor
	return p.ask(probe.Request{Collect: true})
}

// starve lowers the server's limit of descriptors, and sends more clients than fit.
func (p *process) starve(limit int, d time.Duration) error {
	p.famine.Add(1)
	defer p.famine.Add(1)
	if _, err := p.ask(probe.Request{Limit: limit}); err != nil {
		return err
	}
	if p.network == "tcp" {
		for range 16 {
			c, err := p.dial()
			if err != nil {
				return err
			}
			defer c.Close()
		}
		if !eventually(func() bool { return strings.Contains(p.Stderr(), "too many open files") }) {
			return fmt.Errorf("no shortage of descriptors was logged with a limit of %d", limit)
		}
	}
	time.Sleep(d)
	_, err := p.ask(probe.Request{})
	return err
}

// settle waits for a server without clients to give back what they made it take.
func (p *process) settle(start probe.Usage) (now probe.Usage, err error) {
	executors := p.workers + 1 // one accepts
	back := func(collect bool) bool {
		now, err = p.ask(probe.Request{Collect: collect})
		return err != nil || now.Sockets <= start.Sockets && now.Files <= start.Files+pipeEnds*executors &&
			now.Goroutines <= start.Goroutines && (!collect || now.HeapKB <= start.HeapKB+heapSlackKB)
	}
	// At first without the collector, which would close a descriptor that has leaked.
	ok := eventually(func() bool { return back(false) })
	if ok && err == nil {
		err = p.tidy()
	}
	if ok && err == nil {
		ok = eventually(func() bool { return back(true) })
	}
	if !ok {
		err = fmt.Errorf("leak: %+v at the start, and %+v after %v without clients", start, now, patience)
	}
	return now, errors.Join(err, p.checkLog())
}

func eventually(done func() bool) bool {
	for start := time.Now(); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}

func fork(r *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(r.Uint64(), r.Uint64())) }

func upTo(r *rand.Rand, d time.Duration) time.Duration { return time.Duration(r.Int64N(int64(d))) }
