// Demo builds the echo example and, on each poller, starts it on a free port,
// drives it with clients on package net, and checks every byte. Run it from the
// examples folder.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/internal/echoclient"
	"github.com/rouse-rt/rouse/examples/pollers"
)

var loads = []struct {
	what                 string
	clients, size, chunk int
}{
	{"100 clients, 64 KB each in small writes", 100, 64 << 10, 512},
	{"10 clients, 1 KB each, a byte at a time", 10, 1 << 10, 1},
	{"2 clients, 32 MB each in one write", 2, 32 << 20, 32 << 20},
}

func drive(addr string) error {
	for _, load := range loads {
		var clients errgroup.Group
		for i := range load.clients {
			clients.Go(func() error { return echoclient.Check(addr, uint64(i), load.size, load.chunk) })
		}
		if err := clients.Wait(); err != nil {
			return fmt.Errorf("%s: %w", load.what, err)
		}
		fmt.Printf("  %s: every byte came back\n", load.what)
	}
	return nil
}

func run() error {
	dir, err := os.MkdirTemp("", "rouse-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // only a temporary folder
	echo := filepath.Join(dir, "echo")
	if out, err := exec.Command("go", "build", "-o", echo, "./echo").CombinedOutput(); err != nil {
		return fmt.Errorf("building echo: %w\n%s", err, out)
	}
	for _, p := range pollers.All {
		s, err := child.Start(exec.Command(echo, "-addr", "127.0.0.1:0", "-poller", p.Name))
		if err != nil {
			return err
		}
		fmt.Printf("echo on the %s poller, at %s\n", p.Name, s.Addr)
		if err := errors.Join(drive(s.Addr), s.Stop(10*time.Second)); err != nil {
			return err
		}
		fmt.Println("  stopped on SIGTERM with status 0")
	}
	return nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
