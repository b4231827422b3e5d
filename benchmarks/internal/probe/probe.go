// Package probe answers the harness from inside a server. The harness compiles
// this one file into each server's main package, with go build -overlay, so
// the examples are measured as they are written. It exports nothing.
package probe

import (
	"encoding/json"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
)

// Each request on descriptor 3 is a file name: a CPU profile starts there. The
// empty name ends the profile, if any, and asks for the live bytes.
func init() {
	if os.Getenv("ROUSE_BENCH_PROBE") == "" {
		return
	}
	go func() {
		control := os.NewFile(3, "control")
		requests, replies := json.NewDecoder(control), json.NewEncoder(control)
		for {
			var profile string
			if requests.Decode(&profile) != nil {
				os.Exit(0) // a server never outlives the harness
			}
			var stats runtime.MemStats
			if profile == "" {
				pprof.StopCPUProfile()
				runtime.GC() // a sync.Pool empties in two collections
				debug.FreeOSMemory()
				runtime.ReadMemStats(&stats)
			} else if f, err := os.Create(profile); err != nil {
				log.Fatal(err)
			} else if err := pprof.StartCPUProfile(f); err != nil {
				log.Fatal(err)
			}
			if err := replies.Encode(stats.HeapAlloc + stats.StackInuse); err != nil {
				log.Fatal(err)
			}
		}
	}()
}
