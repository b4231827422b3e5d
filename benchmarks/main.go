//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/rouse-rt/rouse/benchmarks/internal/report"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatal(err)
	}
}

func run(args []string, tables, progress io.Writer) error {
	opts, err := parseOptions(args, progress)
	if err != nil {
		return err
	}
	rows, err := plan(opts)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "rouse-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	h := &harness{options: opts, progress: progress, temp: temp}
	if err := h.prepare(rows); err != nil || opts.buildOnly {
		return err
	}

	results := report.Report{Machine: h.machine()}
	var failures []error
	for i, r := range rows {
		h.sayf("[%d/%d] %s ", i+1, len(rows), r.name())
		table, err := h.measure(r)
		h.sayf("\n")
		results.Tables = append(results.Tables, table)
		failures = append(failures, err)
	}
	if _, err := fmt.Fprint(tables, "\n", results.Markdown()); err != nil {
		return err
	}
	if err := results.Save(opts.out); err != nil {
		return err
	}
	dir, _ := filepath.Abs(opts.out) // only for the message
	h.sayf("Tables, charts and benchstat input are in %s\n", dir)
	return errors.Join(failures...)
}
