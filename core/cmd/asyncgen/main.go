// Asyncgen compiles functions that call core.Await into state machines.
//
// Usage:
//
//	asyncgen [-check] [-tags list] [packages]
//
// For each function or method marked //rouse:future in name.go, it writes a
// future and its constructor to name.async.go: greet gives greetFuture. With
// -check it writes nothing, and fails on stale output. Either way, it fails on
// the mistakes that package analyzers finds. The default package is the current
// directory, which suits
//
//	//go:generate go tool asyncgen
package main

// The passes are load, check, lower, liveness and emit; each starts in the file
// of that name.

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	opts := options{inGenerate: os.Getenv("GOFILE") != ""}
	flag.BoolVar(&opts.check, "check", false, "write nothing; fail on stale output")
	flag.StringVar(&opts.tags, "tags", "", "comma-separated build `tags`")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: asyncgen [-check] [-tags list] [packages]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(opts, flag.Args()...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
