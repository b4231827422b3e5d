//go:build unix

package micro

import (
	"fmt"
	"sync"
	"testing"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// handListener counts the values of a subscription.
type handListener struct {
	recv  tasksync.SubscriptionFuture[int]
	heard *int
}

func (l handListener) Poll(cx *core.Context) (core.Void, error) {
	for {
		if _, err := l.recv.Poll(cx); err != nil {
			return core.Void{}, err
		}
		*l.heard++
	}
}

func (l handListener) Cancel() { l.recv.Cancel() }

//rouse:future
func listener(co *core.Co, feed *intFeed, heard *int) error {
	for {
		if err := core.Do(co, feed.Recv()); err != nil {
			return err
		}
		*heard++
	}
}

// An operation is one value reaching every subscriber, all of which wait.
func BenchmarkBroadcast(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		tasks := func(spawn func(core.Spawner, *intFeed, *int)) func(*testing.B) {
			return func(b *testing.B) {
				news, heard := tasksync.NewBroadcast[int](16), 0
				inTask(b, func(co *core.Co) {
					defer news.Close()
					for range n {
						spawn(co.Context(), news.Subscribe(), &heard)
					}
					publish := func() {
						must(b, news.Publish(1))
						for heard = 0; heard < n; {
							must(b, core.Do(co, core.Yield(co.Context())))
						}
					}
					must(b, core.Do(co, core.Yield(co.Context()))) // until they wait
					for publish(); b.Loop(); {
						publish()
					}
				})
			}
		}
		b.Run(fmt.Sprint("tasks=", n), func(b *testing.B) {
			styled(b, "hand", tasks(func(on core.Spawner, feed *intFeed, heard *int) {
				core.Spawn(on, handListener{feed.Recv(), heard})
			}))
			styled(b, "gen", tasks(func(on core.Spawner, feed *intFeed, heard *int) {
				core.Spawn(on, listenerFuture(feed, heard))
			}))
			styled(b, "coro", tasks(func(on core.Spawner, feed *intFeed, heard *int) {
				core.Spawn(on, core.AsyncVoid(func(co *core.Co) error { return listener(co, feed, heard) }))
			}))
			styled(b, "goroutine", func(b *testing.B) { goBroadcast(b, n) })
		})
	}
}

func goBroadcast(b *testing.B, n int) {
	var heard, ended sync.WaitGroup
	feeds := make([]chan int, n)
	for i := range feeds {
		feeds[i] = make(chan int, 1)
		ended.Go(func() {
			for range feeds[i] {
				heard.Done()
			}
		})
	}
	publish := func() {
		heard.Add(n)
		for _, feed := range feeds {
			feed <- 1
		}
		heard.Wait()
	}
	for publish(); b.Loop(); {
		publish()
	}
	for _, feed := range feeds {
		close(feed)
	}
	ended.Wait()
}

// contenders is how many tasks or goroutines compete for a lock.
const contenders = 100
