package report

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func series(name string, role Role, serverBusy float64, cpu ...float64) Series {
	s := Series{Server: name, Role: role}
	for _, v := range cpu {
		s.Samples = append(s.Samples, Sample{Requests: 7, CPU: v, ServerBusy: serverBusy, GeneratorBusy: 99})
	}
	return s
}

func TestTableHasMediansSpreadsAndPairedRatios(t *testing.T) {
	table := Table{Metrics: []Metric{CPU, GeneratorBusy}, Series: []Series{
		series("floor", Floor, 80, 4, 8, 5),
		series("slow", Peer, 99, 20, 40, 25),
		series("fast", Peer, 99, 8, 16, 10),
		series("broken", Peer, 99),
		series("ours", Rouse, 99, 6, 12, 30),
	}}
	require.Equal(t, `
| server | CPU µs/request | × floor | × fast | generator % |     limit |
|--------|---------------:|--------:|-------:|------------:|----------:|
| floor  |      5.00 ±20% |    1.00 |   0.50 |          99 | generator |
| slow   |      25.0 ±20% |    5.00 |   2.50 |          99 |           |
| fast   |      10.0 ±20% |    2.00 |   1.00 |          99 |           |
| broken |         failed |  failed | failed |      failed |    failed |
| ours   |      12.0 ±50% |    1.50 |   0.75 |          99 |           |
`, "\n"+table.markdown())
}

func TestBenchstatHasALineARound(t *testing.T) {
	r := Report{Machine: [][2]string{{"goos", "linux"}}, Tables: []Table{{
		Name: "echo/conns=1/size=1B", Metrics: []Metric{CPU, ServerBusy}, Series: []Series{series("net", Peer, 99, 1.5, 2)},
	}}}
	require.Equal(t, `goos: linux
BenchmarkEcho/conns=1/size=1B/server=net 7 1500.0 cpu-ns/op
BenchmarkEcho/conns=1/size=1B/server=net 7 2000.0 cpu-ns/op
`, r.benchstat())
}
