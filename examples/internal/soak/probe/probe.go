//go:build unix

// Package probe lets the soak test look inside a server and take its descriptors
// away. The two talk over a socket that is the server's standard input.
package probe

import (
	"encoding/json"
	"log"
	"os"
	"runtime"
	"syscall"
)

// A Request is answered with a [Usage].
type Request struct {
	Limit   int  // on descriptors, until the next request; zero for the usual one
	Collect bool // garbage first
}

// Usage is what a process holds.
type Usage struct {
	Sockets, Files     int // descriptors; a file is whatever is not a socket
	Goroutines, HeapKB int
}

// Serve answers requests. It ends the process if the soak test has gone.
func Serve() {
	var usual syscall.Rlimit
	must(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdin); ; {
		var r Request
		must(in.Decode(&r))
		limit := usual
		if r.Limit > 0 {
			set(&limit.Cur, r.Limit)
		}
		must(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
		if r.Collect {
			runtime.GC()
			runtime.GC() // a sync.Pool lets go at the second
		}
		must(out.Encode(measure()))
	}
}

// set hides that the type of a limit differs between systems.
func set[T int64 | uint64](limit *T, n int) { *limit = T(n) }

func measure() Usage {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	u := Usage{Goroutines: runtime.NumGoroutine(), HeapKB: int(m.HeapAlloc >> 10)}
	// Listing /dev/fd would need a descriptor. The lowest numbers are used first.
	for fd := range 1024 {
		var stat syscall.Stat_t
		switch err := syscall.Fstat(fd, &stat); {
		case err == syscall.EBADF:
		case err == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFSOCK:
			u.Sockets++
		default:
			u.Files++
		}
	}
	return u
}

func must(err error) {
	if err != nil {
		log.Fatal("probe: ", err)
	}
}
