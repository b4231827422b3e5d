package pubsub_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type hub = pubsub.Hub[pubsub.Bytes]

var must = require.NoError

// inBubble runs body in virtual time.
func inBubble(t *testing.T, options pubsub.Options, body func(t *testing.T, co *core.Co, h *hub)) {
	synctest.Test(t, func(t *testing.T) {
		ex := core.NewExecutor()
		defer ex.Close()
		testkit.RunOn(t, ex, func(co *core.Co) { body(t, co, pubsub.New[pubsub.Bytes](options)) })
	})
}

func settle(co *core.Co) { _ = core.Do(co, core.Sleep(time.Millisecond)) }

// A recorder is a connection that is never full.
type recorder struct {
	stream.Conn
	got    []byte
	writes int
}

func (r *recorder) BeginWrite(*core.Context, netio.IfFull) error { r.writes++; return nil }
func (r *recorder) EndWrite(*core.Context) error                 { return nil }
func (r *recorder) PollWrite(_ *core.Context, p []byte) (int, error) {
	r.got = append(r.got, p...)
	return len(p), nil
}

// Each subscriber must get, in order, what was published while it was subscribed.
// Of a topic that it leaves, it may miss the last messages.
func TestRandomHistoriesMatchAModel(t *testing.T) {
	for seed := range uint64(30) {
		inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
			type expected struct {
				text, topic string
				optional    bool
			}
			type client struct {
				recorder
				*pubsub.Subscriber[pubsub.Bytes]
				in   map[string]bool
				want []expected
			}
			r, clients := rand.New(rand.NewPCG(seed, 0)), make([]client, 300)
			for i := range clients {
				clients[i].Subscriber, clients[i].in = h.Subscribe(co.Context(), pubsub.To(&clients[i].recorder)), map[string]bool{}
			}
			topics, counted := 1+r.IntN(40), 0
			for step := range 6000 {
				c, topic := &clients[r.IntN(1+r.IntN(len(clients)))], fmt.Sprint(r.IntN(topics))
				switch n := r.IntN(100); {
				case n < 55:
					require.Equal(t, !c.in[topic], c.Add(topic))
					c.in[topic] = true
				case n < 80:
					require.Equal(t, c.in[topic], c.Remove(topic))
					delete(c.in, topic)
					for i := range c.want {
						c.want[i].optional = c.want[i].optional || c.want[i].topic == topic
					}
				case n < 98:
					text := fmt.Sprint(step, strings.Repeat(".", r.IntN(20)/19*r.IntN(20_000)))
					count, err := core.Await(co, h.Publish(topic, pubsub.Bytes(text+" ")))
					must(t, err)
					counted += count
					for i := range clients {
						if c := &clients[i]; c.in[topic] {
							c.want, count = append(c.want, expected{text: text, topic: topic}), count-1
						}
					}
					require.Zero(t, count)
				default:
					must(t, core.Do(co, core.Yield(co.Context())))
				}
			}
			settle(co)
			for i := range clients {
				c := &clients[i]
				got := strings.Fields(string(c.got))
				for _, want := range c.want {
					if len(got) > 0 && got[0] == want.text {
						got = got[1:]
					} else {
						require.True(t, want.optional, "seed %d: %.10s is missing", seed, want.text)
					}
				}
				require.Zero(t, len(got), "seed %d", seed)
				require.Equal(t, len(c.in), c.Len())
				c.Close()
			}
			assert.Zero(t, h.Stats().Topics+h.Stats().Subscribers)
			assert.EqualValues(t, counted, h.Stats().Delivered+h.Stats().Missed)
		})
	}
}

func TestBurstIsOneWriteAndAFanOutYields(t *testing.T) {
	inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
		conns := make([]recorder, 20_000)
		for i := range conns {
			defer h.Subscribe(co.Context(), pubsub.To(&conns[i]), "a", "b").Close()
		}
		for i := range 16 {
			must(t, core.Do(co, h.Publish("ab"[i%2:][:1], pubsub.Bytes{'a' + byte(i)})))
		}
		for before := int64(0); before < 16*int64(len(conns)); before = h.Stats().Delivered {
			must(t, core.Do(co, core.Yield(co.Context())))
			require.Less(t, h.Stats().Delivered-before, int64(16*200))
		}
		for _, c := range conns {
			require.Equal(t, recorder{got: []byte("abcdefghijklmnop"), writes: 1}, c)
		}
	})
}

// subscribe returns the far end of a subscriber's connection.
func subscribe(t *testing.T, co *core.Co, h *hub, topic string) (*stream.Stream, func()) {
	a, b := stream.Pair()
	return stream.New(b), h.Subscribe(co.Context(), pubsub.To(a), topic).Close
}

func burst(co *core.Co, h *hub, topic string, megabytes int) *core.JoinHandle[core.Void] {
	return core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) (err error) {
		for i := 0; i < megabytes*128 && err == nil; i++ {
			err = core.Do(co, h.Publish(topic, make(pubsub.Bytes, 8<<10)))
		}
		return err
	}))
}

func TestBurstDropsTheStalledAndNotTheSteady(t *testing.T) {
	for _, skip := range []bool{false, true} {
		inBubble(t, pubsub.Options{Skip: skip}, func(t *testing.T, co *core.Co, h *hub) {
			steady, leave := subscribe(t, co, h, "a")
			defer leave()
			stalled, leave := subscribe(t, co, h, "a")
			defer leave()
			const megabytes = 20
			publisher := burst(co, h, "a", megabytes)
			settle(co)

			start := time.Now()
			must(t, core.Do(co, h.Publish("another topic", nil)))
			assert.Zero(t, time.Since(start))
			for range megabytes * 16 { // 1.3 MB a second
				must(t, core.Do(co, steady.ReadExactly(64<<10)))
				must(t, core.Do(co, core.Sleep(50*time.Millisecond)))
			}
			must(t, core.Do(co, publisher))

			if !skip {
				assert.ErrorIs(t, core.Do(co, stalled.ReadAvailable()), syscall.ECONNRESET)
				assert.EqualValues(t, 1, h.Stats().Aborted)
				return
			}
			got := 0
			for core.Do(co, future.Timeout(time.Second, stalled.ReadExactly(8<<10))) == nil {
				got++
			}
			assert.Less(t, got, 3*128, "its memory is bounded")
			assert.EqualValues(t, megabytes*128-got, h.Stats().Skipped)
			assert.Zero(t, h.Stats().Missed)
			must(t, core.Do(co, h.Publish("a", pubsub.Bytes("back\n"))))
			line, err := core.Await(co, stalled.ReadLine())
			assert.Equal(t, "back<nil>", fmt.Sprint(string(line), err))
		})
	}
}

func TestSubscriberThatFellBehindSlowlyHoldsNobodyUp(t *testing.T) {
	inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
		_, leave := subscribe(t, co, h, "a")
		defer leave()
		for h.Stats().Aborted == 0 {
			must(t, core.Do(co, future.Timeout(0, h.Publish("a", make(pubsub.Bytes, 8<<10)))))
			must(t, core.Do(co, core.Sleep(100*time.Millisecond)))
		}
	})
}

func TestLeavingLetsPublishersGoOn(t *testing.T) {
	inBubble(t, pubsub.Options{Patience: time.Hour}, func(t *testing.T, co *core.Co, h *hub) {
		_, leave := subscribe(t, co, h, "a")
		publisher := burst(co, h, "a", 5)
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(time.Minute, publisher)))
		leave()
		must(t, core.Do(co, future.Timeout(time.Second, publisher)))
	})
}

func TestPublishersWaitForAnExecutorThatIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, ex := pubsub.New[pubsub.Bytes](pubsub.Options{Backlog: 10_000}), core.NewExecutor()
		testkit.RunOn(t, ex, func(co *core.Co) { h.Subscribe(co.Context(), pubsub.To(new(recorder)), "a") })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for err := error(nil); err == nil; {
			_, err = h.Publish("a", make(pubsub.Bytes, 1000)).Wait(ctx)
		}
		assert.EqualValues(t, 8, h.Stats().Published)
		must(t, ex.Close())
		for range 3 { // a closed one holds nobody up, and a message may be larger than the backlog
			_, err := h.Publish("a", make(pubsub.Bytes, 20_000)).Wait(t.Context())
			must(t, err)
		}
		assert.EqualValues(t, 8+3, h.Stats().Missed)
	})
}

func TestPublishersOnGoroutinesReachSocketsOnSeveralExecutors(t *testing.T) {
	const executors, publishers, each = 3, 4, 500
	h := pubsub.New[pubsub.Bytes](pubsub.Options{Patience: time.Minute})
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer ln.Close()
	var all sync.WaitGroup
	for range executors {
		peer, err := net.Dial("tcp", ln.Addr().String())
		must(t, err)
		subscribed := make(chan core.Void)
		all.Go(func() {
			testkit.Run(t, func(co *core.Co) {
				c, err := core.Await(co, ln.Accept())
				must(t, err)
				defer c.Close()
				defer h.Subscribe(co.Context(), pubsub.To(c), "0", "1", "2").Close()
				close(subscribed)
				assert.Equal(t, io.EOF, core.Do(co, c.Borrow()))
			})
		})
		<-subscribed
		all.Go(func() {
			defer peer.Close()
			var next [publishers]int
			for r := bufio.NewReader(peer); next != [publishers]int{each, each, each, each}; {
				line, err := r.ReadString('\n')
				var from, n int
				_, scanErr := fmt.Sscan(line, &from, &n)
				if !assert.NoError(t, errors.Join(err, scanErr)) || !assert.Equal(t, next[from], n) {
					return
				}
				next[from]++
			}
		})
	}
	for from := range publishers {
		all.Go(func() {
			for n := range each {
				_, err := h.Publish(fmt.Sprint(n%3), fmt.Appendln(nil, from, n, strings.Repeat("x", n%7*1000))).Wait(t.Context())
				assert.NoError(t, err)
			}
		})
	}
	all.Wait()
}

func TestEmptyTopicsLeaveNothing(t *testing.T) {
	live := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
		s := h.Subscribe(co.Context(), pubsub.To(new(recorder)), "stays")
		defer s.Close()
		before := live()
		for _, change := range []func(string) bool{s.Add, s.Remove} {
			for i := range 100_000 { // a search of the subscriber's topics would not end
				require.True(t, change(fmt.Sprint(i)))
			}
		}
		assert.Less(t, live()-before, 20_000)
	})
}
