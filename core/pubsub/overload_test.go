//go:build unix

package pubsub_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/stream"
)

// trickle reads n bytes at a rate, in bytes a second.
func trickle(co *core.Co, s *stream.Stream, n, rate int) (err error) {
	const piece = 8 << 10
	for ; n > 0 && err == nil; n -= piece {
		if err = core.Do(co, s.ReadExactly(piece)); err == nil {
			err = core.Do(co, core.Sleep(time.Second*piece/time.Duration(rate)))
		}
	}
	return err
}

func TestBurstSparesWhoeverReadsHalfTheLimitInThePatience(t *testing.T) {
	const total = 8 << 20
	for _, size := range []int{8 << 10, 1 << 20, 4 << 20} {
		for rate, spared := range map[int]bool{270 << 10: true, 100 << 10: false} {
			inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
				reader, leave := subscribe(t, co, h, "a")
				defer leave()
				core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) (err error) {
					for i := 0; i < total/size && err == nil; i++ {
						err = core.Do(co, h.Publish("a", make(pubsub.Bytes, size)))
					}
					return err
				}))
				assert.Equal(t, spared, trickle(co, reader, total, rate) == nil, "size %d, rate %d", size, rate)
			})
		}
	}
}

func TestSubscribersOwnOutputDoesNotHoldPublishersForGood(t *testing.T) {
	inBubble(t, pubsub.Options{Limit: 32 << 10}, func(t *testing.T, co *core.Co, h *hub) {
		a, b := stream.Pair()
		defer h.Subscribe(co.Context(), pubsub.To(a), "a").Close()
		defer core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) (err error) {
			for s := stream.New(a); err == nil; {
				err = core.Do(co, s.WriteAll(make([]byte, 64<<10)))
			}
			return err
		})).Abort()
		defer core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error { return trickle(co, stream.New(b), 1<<30, 1<<20) })).Abort()
		for range 5 {
			settle(co)
			must(t, core.Do(co, future.Timeout(time.Second, h.Publish("a", pubsub.Bytes("x")))))
		}
		assert.Zero(t, h.Stats().Aborted)
	})
}

func TestQueueIsBoundedWhateverThePublishersAndTopics(t *testing.T) {
	const count, size = 50, 512 << 10
	for _, topics := range []int{1, count} {
		inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
			a, _ := stream.Pair()
			s := h.Subscribe(co.Context(), pubsub.To(a))
			defer s.Close()
			for i := range count {
				s.Add(fmt.Sprint(i % topics))
				core.Spawn(co.Context(), h.Publish(fmt.Sprint(i%topics), make(pubsub.Bytes, size)))
			}
			must(t, core.Do(co, core.Sleep(time.Second)))
			assert.LessOrEqual(t, a.Unsent().Queued, 3<<20, "%d topics", topics)
			must(t, core.Do(co, core.Sleep(5*time.Second)))
			assert.EqualValues(t, count, h.Stats().Published)
		})
	}
}

func TestSubscribersThatKeepChangingDelayNoMessage(t *testing.T) {
	inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
		var listener recorder
		defer h.Subscribe(co.Context(), pubsub.To(&listener), "a").Close()
		restless := h.Subscribe(co.Context(), pubsub.To(new(recorder)))
		defer restless.Close()
		const rounds = 20
		for range rounds {
			must(t, core.Do(co, h.Publish("a", pubsub.Bytes("x"))))
			for range 20_000 { // as some dozens of clients can in one round of the executor
				restless.Add("a")
				restless.Remove("a")
			}
			must(t, core.Do(co, core.Yield(co.Context())))
		}
		assert.GreaterOrEqual(t, len(listener.got), rounds-1)
	})
}

// This one is for the race detector.
func TestPublishingWhileTheExecutorCloses(t *testing.T) {
	for range 10 {
		h, ex := pubsub.New[pubsub.Bytes](pubsub.Options{}), core.NewExecutor()
		var subscribed, all sync.WaitGroup
		for range 200 {
			subscribed.Add(1)
			core.Spawn(ex, core.AsyncVoid(func(co *core.Co) error {
				defer h.Subscribe(co.Context(), pubsub.To(new(recorder)), "a").Close()
				subscribed.Done()
				return core.Do(co, future.Never[core.Void]())
			}))
		}
		all.Go(func() { _, _ = core.BlockOn(ex, future.Never[core.Void]()) }) // until it is closed
		subscribed.Wait()
		all.Go(func() {
			for h.Stats().Subscribers > 0 {
				_, err := h.Publish("a", nil).Wait(t.Context())
				assert.NoError(t, err)
			}
		})
		must(t, ex.Close())
		all.Wait()
	}
}
