//go:build linux

package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/benchmarks/internal/report"
)

func TestEveryServerRunsEveryWorkload(t *testing.T) {
	out := t.TempDir()
	args := []string{"-conns", "3", "-sizes", "200", "-rounds", "1", "-duration", "2ms", "-idle", "1ms", "-out", out}
	var tables strings.Builder
	require.NoError(t, run(args, &tables, io.Discard))

	opts, err := parseOptions(args, io.Discard)
	require.NoError(t, err)
	rows, err := plan(opts)
	require.NoError(t, err)
	require.Len(t, rows, len(workloads)-2+len(quietRates)*len(quietProcs)+len(fanoutInFlight))
	lines, err := os.ReadFile(filepath.Join(out, "results.txt"))
	require.NoError(t, err)
	for _, r := range rows {
		for _, s := range r.servers {
			require.Contains(t, string(lines), r.name()[1:]+"/server="+s.name+" ")
			require.Contains(t, tables.String(), "| "+s.name+" ")
		}
		chart, err := os.ReadFile(filepath.Join(out, report.FileName(r.name())+".svg"))
		require.NoError(t, err)
		require.NoError(t, xml.Unmarshal(chart, new(struct{})))
	}
}

// A message this large fills the socket buffers, so writes block on both sides.
func TestEchoServersSurviveBackpressure(t *testing.T) {
	require.NoError(t, run([]string{
		"-workloads", "echo,ws-echo", "-conns", "2", "-sizes", "8MB", "-rounds", "1", "-duration", "1ms", "-out", t.TempDir(),
	}, io.Discard, io.Discard))
}

func TestQuietRowsSendAtTheirRates(t *testing.T) {
	out := t.TempDir()
	require.NoError(t, run([]string{
		"-workloads", "quiet", "-servers", "net", "-conns", "3", "-rounds", "1", "-duration", "2ms", "-out", out,
	}, io.Discard, io.Discard))
	lines, err := os.ReadFile(filepath.Join(out, "results.txt"))
	require.NoError(t, err)
	// The number after the name counts the requests of a round, which is 20 ms.
	require.Contains(t, string(lines), "/rate=500/procs=1/server=net 10 ")
	require.Contains(t, string(lines), "/rate=5000/procs=8/server=net 100 ")
}

func TestProcessGetsItsGOMAXPROCS(t *testing.T) {
	t.Setenv("GOMAXPROCS", "3")
	cpus, err := allowedCPUs()
	require.NoError(t, err)
	p, err := startProcess(cpus, 8, "printenv", []string{"GOMAXPROCS"})
	require.NoError(t, err)
	defer p.stop()
	printed, err := io.ReadAll(p.stdout)
	require.NoError(t, err)
	require.Equal(t, "8\n", string(printed))
}

func TestProfileIsWritten(t *testing.T) {
	out := t.TempDir()
	require.NoError(t, run([]string{
		"-workloads", "udp", "-servers", "floor", "-profile", "-rounds", "1", "-duration", "1ms", "-out", out,
	}, io.Discard, io.Discard))
	info, err := os.Stat(filepath.Join(out, "udp-64-512B-floor.prof"))
	require.NoError(t, err)
	require.NotZero(t, info.Size())
}

func TestImpossibleRowIsExplained(t *testing.T) {
	var tables strings.Builder
	require.NoError(t, run([]string{"-workloads", "udp", "-servers", "floor", "-sizes", "1MB", "-out", t.TempDir()}, &tables, io.Discard))
	require.Contains(t, tables.String(), "Skipped: a datagram holds 65,507 bytes at most.")
}

func TestListsAsPeopleTypeThem(t *testing.T) {
	opts, err := parseOptions([]string{"-conns", "3, 5000", "-sizes", "1 B,64k,0.5MB,1 MiB", "-servers", "Floor,rouse-*"}, io.Discard)
	require.NoError(t, err)
	require.Equal(t, []int{3, 5000}, opts.conns)
	require.Equal(t, []int{1, 64 << 10, 512 << 10, 1 << 20}, opts.sizes)
	require.Equal(t, []string{"floor", "rouse-*"}, opts.servers)
}

func TestBadFlagsNameTheCause(t *testing.T) {
	for args, cause := range map[string]string{
		"-conns 5,000":                 "not thousands",
		"-sizes 1TB":                   "not a number from 1 to",
		"-sizes ,":                     "not a number from 1 to",
		"-subs 30 -topics 5":           "enough for one subscriber",
		"-rounds 0":                    "must be positive",
		"-servers gnet nbio":           "with commas",
		"-servers tokio":               `no server is called "tokio"`,
		"-workloads [":                 `no workload is called "["`,
		"-workloads kv -servers floor": "none of those servers",
	} {
		require.ErrorContains(t, run(strings.Fields(args), io.Discard, io.Discard), cause, args)
	}
}
