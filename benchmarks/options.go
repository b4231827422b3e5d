//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
)

// options are the command line. An empty list chooses the default.
type options struct {
	workloads, servers []string
	conns, sizes       []int
	topics, subs       int
	rounds             int
	duration, idle     time.Duration
	rate               float64
	out, baseline      string
	profile, buildOnly bool
}

func parseOptions(args []string, usage io.Writer) (options, error) {
	var o options
	word := func(s string) (string, error) { return strings.ToLower(s), nil }
	size := func(s string) (int64, error) { return units.RAMInBytes(s) }
	count := func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }

	fs := flag.NewFlagSet("benchmarks", flag.ContinueOnError)
	fs.SetOutput(usage)
	fs.Func("workloads", "`list` of workloads (default all): "+strings.Join(workloadNames(), ", "), list(&o.workloads, word))
	fs.Func("servers", "`list` of servers, where * matches anything (default all): "+strings.Join(serverNames(), ", "), list(&o.servers, word))
	fs.Func("conns", "`list` of connection counts, such as 3,5000, in place of each workload's own", list(&o.conns, upTo(1_000_000, count)))
	fs.Func("sizes", "`list` of message sizes, such as 1,1MB, in place of each workload's own", list(&o.sizes, upTo(64<<20, size)))
	fs.IntVar(&o.topics, "topics", defaultTopics, "topics that a gateway's subscribers share, beside the one that all have")
	fs.IntVar(&o.subs, "subs", defaultSubs, "topics of each subscriber of a gateway")
	fs.IntVar(&o.rounds, "rounds", 11, "rounds for each server")
	fs.DurationVar(&o.duration, "duration", 50*time.Millisecond, "length of a round")
	fs.DurationVar(&o.idle, "idle", 5*time.Second, "time from the last record until tls-idle and wss-idle are measured")
	fs.Float64Var(&o.rate, "rate", 0, "requests a second for latency (default half of what the median server sustains) and quiet (default 500 and 5000)")
	fs.StringVar(&o.out, "out", "results", "`folder` for the results")
	fs.Func("baseline", "`folder` of another checkout, whose rouse servers join as old-NAME", func(dir string) (err error) {
		o.baseline, err = filepath.Abs(dir)
		return err
	})
	fs.BoolVar(&o.profile, "profile", false, "write a CPU profile of each server in each row")
	fs.BoolVar(&o.buildOnly, "build", false, "build the chosen servers, and stop")
	switch err := fs.Parse(args); {
	case err != nil:
		return o, err
	case fs.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: separate the items of a list with commas", fs.Arg(0))
	case o.rounds < 1 || o.duration <= 0 || !(o.rate >= 0 && o.rate <= 1e7):
		return o, errors.New("-rounds and -duration must be positive, and -rate between 0 and 10 million")
	case o.subs < 1 || o.subs > 1000 || o.topics < max(1, o.subs-1):
		return o, errors.New("-subs must be from 1 to 1000, and -topics positive and enough for one subscriber")
	}
	return o, nil
}

// list parses a flag of items separated by commas.
func list[T any](items *[]T, parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		for s := range strings.SplitSeq(value, ",") {
			item, err := parse(strings.TrimSpace(s))
			if err != nil {
				return err
			}
			*items = append(*items, item)
		}
		return nil
	}
}

func upTo(limit int64, parse func(string) (int64, error)) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := parse(s)
		if err != nil || n < 1 || n > limit || s[0] == '0' && !strings.Contains(s, ".") {
			return 0, fmt.Errorf("%q is not a number from 1 to %d (commas separate items, not thousands)", s, limit)
		}
		return int(n), nil
	}
}
