//go:build unix

// Soak runs every example server on every poller, all at once, under abuse on
// loopback. Run it from the examples folder.
//
// Each server goes through rounds of mixed clients, in which it also runs out of
// descriptors. After each round its descriptors, goroutines and heap must be back
// at their start, and a twin of it is stopped under load. Clients that keep to the
// protocol check every byte. Nothing is tried twice: the first fault ends the run.
//
// The seed fixes what each client does, but not how the clients interleave.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/examples/pollers"
)

var (
	duration = flag.Duration("time", 10*time.Minute, "start no new round after this long")
	seed     = flag.Uint64("seed", 0, "seed of the abuse; 0 picks one")
	race     = flag.Bool("race", false, "build the servers with the race detector")
	only     = flag.String("only", "", "run only the servers whose name, such as kv-tls/gnet, matches this `regexp`")
)

// patience bounds every wait. It tells a hang from a slow machine, and no more.
const patience = time.Minute

func build(ctx context.Context, dir string, services []service) error {
	args := []string{"build", "-tags", "soak", fmt.Sprint("-race=", *race), "-o", dir}
	for _, s := range services {
		args = append(args, "./"+s.program)
	}
	if out, err := exec.CommandContext(ctx, "go", slices.Compact(args)...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the servers: %w\n%s", err, out)
	}
	return nil
}

func run(ctx context.Context) error {
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	dir, err := os.MkdirTemp("", "rouse-soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // only a temporary folder
	services, err := newServices(dir)
	if err != nil {
		return err
	}
	var targets []target
	for _, s := range services {
		for _, p := range pollers.All {
			t := target{s, dir, p.Name, rand.New(rand.NewPCG(*seed, uint64(len(targets))))}
			targets = append(targets, t)
		}
	}
	targets = slices.DeleteFunc(targets, func(t target) bool { return !chosen.MatchString(t.String()) })
	if len(targets) == 0 {
		return fmt.Errorf("no server's name matches %q", *only)
	}
	if err := build(ctx, dir, services); err != nil {
		return err
	}

	fmt.Printf("soaking %d servers for %v with -seed %d -race=%v\n", len(targets), *duration, *seed, *race)
	end := time.Now().Add(*duration)
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range targets {
		group.Go(func() error {
			if err := t.soak(ctx, end); err != nil {
				return fmt.Errorf("FAIL %v with -seed %d: %w", t, *seed, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; see -help", flag.Arg(0))
	}
	if *seed == 0 {
		*seed = 1 + rand.Uint64N(1e9)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := run(ctx); ctx.Err() != nil {
		log.Fatal("interrupted")
	} else if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ok")
}
