//go:build linux

// Loadgen runs a load generator for the harness. On descriptor 3 it reads a
// job and then rounds, and answers each with a result, all as JSON. Descriptor
// 4 is a proxy's upstream listener.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/rouse-rt/rouse/benchmarks/internal/load"
)

func main() {
	log.SetFlags(0)
	log.Fatal(run(os.NewFile(3, "control")))
}

func run(control *os.File) error {
	requests, replies := json.NewDecoder(control), json.NewEncoder(control)
	var job load.Job
	if err := requests.Decode(&job); err != nil {
		return err
	}
	g, err := load.Open(job, 4)
	for res := (load.Result{}); err == nil; {
		if err := replies.Encode(res); err != nil {
			return err
		}
		var round load.Round
		if err := requests.Decode(&round); err != nil {
			return err
		}
		res, err = g.Run(round)
	}
	return err
}
