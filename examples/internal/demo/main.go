// Demo builds the echo and gateway examples and, on each poller, starts them on
// free ports, drives them with clients on package net, and checks every byte. Run
// it from the examples folder.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/internal/echoclient"
	"github.com/rouse-rt/rouse/examples/internal/wsclient"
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

func driveEcho(addr string) error {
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

func driveGateway(addr string) error {
	const clients, messages = 2000, 20
	if err := wsclient.CheckDelivery(addr, 10, 1, nil); err != nil { // what is made only once
		return err
	}
	before, err := liveBytes(addr)
	if err != nil {
		return err
	}
	return wsclient.CheckDelivery(addr, clients, messages, func() error {
		fmt.Printf("  %d WebSocket clients, %d messages: each got them all, in order\n", clients, messages)
		after, err := liveBytes(addr)
		fmt.Printf("  %d bytes of heap a connection\n", (after-before)/clients)
		return err
	})
}

// liveBytes has the gateway collect its garbage, and reads the size of its heap.
func liveBytes(addr string) (n int, err error) {
	for range 2 { // a sync.Pool lets go at the second
		response, err := http.Get("http://" + addr + "/debug/pprof/heap?gc=1&debug=1")
		if err != nil {
			return 0, err
		}
		profile, err := io.ReadAll(response.Body)
		_, heap, _ := strings.Cut(string(profile), "# HeapAlloc = ")
		_, scanErr := fmt.Sscan(heap, &n)
		if err := errors.Join(err, scanErr, response.Body.Close()); err != nil {
			return 0, err
		}
	}
	return n, nil
}

func run() error {
	dir, err := os.MkdirTemp("", "rouse-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // only a temporary folder
	if out, err := exec.Command("go", "build", "-o", dir, "./echo", "./gateway").CombinedOutput(); err != nil {
		return fmt.Errorf("building the examples: %w\n%s", err, out)
	}
	for _, example := range []struct {
		name  string
		args  []string
		drive func(addr string) error
	}{{"echo", nil, driveEcho}, {"gateway", []string{"-debug"}, driveGateway}} {
		for _, p := range pollers.All {
			s, err := child.Start(exec.Command(filepath.Join(dir, example.name), append(example.args, "-addr", "127.0.0.1:0", "-poller", p.Name)...))
			if err != nil {
				return err
			}
			fmt.Printf("%s on the %s poller, at %s\n", example.name, p.Name, s.Addr)
			if err := errors.Join(example.drive(s.Addr), s.Stop(10*time.Second)); err != nil {
				return err
			}
			fmt.Println("  stopped on SIGTERM with status 0")
		}
	}
	return nil
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
