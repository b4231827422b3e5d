//go:build unix

package micro

import (
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/examples/pollers"
)

// settle returns when every task spawned so far has been polled.
func settle(m *meter, ex *core.Executor) {
	_, err := core.Spawn(ex, handNothing{}).Wait()
	must(m.B, err)
}

func BenchmarkSpawnFromGoroutine(b *testing.B) {
	compare(b, func(m *meter, s style) {
		ex := running(m.B)
		m.batches(func() {
			for range m.tasks {
				s.nothing(ex)
			}
			settle(m, ex)
		})
	}, spawnGoroutines)
}

// A goroutine wakes tasks that wait, each for its own signal, and they end.
func BenchmarkWakeFromGoroutine(b *testing.B) {
	compare(b, func(m *meter, s style) {
		ex := running(m.B)
		for ; m.Loop(); m.ops += m.tasks {
			signals := make([]signal, m.tasks)
			for i := range signals {
				s.waiter(ex, &signals[i])
			}
			settle(m, ex)
			m.count(func() {
				for i := range signals {
					signals[i].Complete(core.Void{}, nil)
				}
				settle(m, ex)
			})
		}
	}, func(m *meter) {
		for ; m.Loop(); m.ops += m.tasks {
			var started, ended sync.WaitGroup
			signals := make([]chan struct{}, m.tasks)
			started.Add(m.tasks)
			for i := range signals {
				signals[i] = make(chan struct{})
				ended.Go(func() {
					started.Done()
					<-signals[i]
				})
			}
			started.Wait()
			m.count(func() {
				for _, s := range signals {
					close(s)
				}
				ended.Wait()
			})
		}
	})
}

// A task hands work to a goroutine and awaits the answer, while its executor
// sleeps in the poller. The yardstick is a byte's round trip on loopback.
func BenchmarkTaskGoroutineTask(b *testing.B) {
	for _, p := range pollers.All {
		b.Run("via="+p.Name, func(b *testing.B) {
			poller, err := p.New()
			require.NoError(b, err)
			work := make(chan *signal, 1)
			defer close(work)
			go func() {
				for s := range work {
					s.Complete(core.Void{}, nil)
				}
			}()
			inTask(b, func(co *core.Co) {
				percentiles(b, func() error {
					s := new(signal)
					work <- s
					return core.Do(co, s)
				})
			}, core.WithPoller(poller))
		})
	}
	b.Run("via=loopback", func(b *testing.B) {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(b, err)
		defer ln.Close()
		client, err := net.Dial("tcp", ln.Addr().String())
		require.NoError(b, err)
		defer client.Close()
		server, err := ln.Accept()
		require.NoError(b, err)
		defer server.Close()
		go func() { _, _ = io.Copy(struct{ io.Writer }{server}, struct{ io.Reader }{server}) }() // hidden from splice
		buf := make([]byte, 1)
		percentiles(b, func() error {
			if _, err := client.Write(buf); err != nil {
				return err
			}
			_, err := client.Read(buf)
			return err
		})
	})
}

func percentiles(b *testing.B, trip func() error) {
	h := hdrhistogram.New(1, int64(time.Hour), 3)
	for b.Loop() {
		start := time.Now()
		must(b, trip())
		must(b, h.RecordValue(int64(time.Since(start))))
	}
	b.ReportMetric(float64(h.ValueAtQuantile(50)), "p50-ns")
	b.ReportMetric(float64(h.ValueAtQuantile(99)), "p99-ns")
}
