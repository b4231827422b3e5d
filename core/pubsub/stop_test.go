package pubsub_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
)

// audience starts a server with clients that subscribe to "a", and are told "bye"
// at their turn. Each also has a crowd of subscribers ahead of it, so that a
// delivery takes many polls. The result of wait is what each client has received.
func audience(t *testing.T, h *hub, options ...server.Option) (stop func(), wait func() []string) {
	const clients, crowd = 6, 1000
	testkit.NoLeaks(t)
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var all, subscribed sync.WaitGroup
	subscribed.Add(clients)
	all.Go(func() {
		assert.NoError(t, server.ServeWorkers(ctx, ln, pollerkit.NewPoll, func(w *server.Worker) func(*netio.Conn) core.Future[core.Void] {
			return func(c *netio.Conn) core.Future[core.Void] {
				return core.AsyncVoid(func(co *core.Co) error {
					defer h.Subscribe(co.Context(), pubsub.To(c), "a").Close()
					for range crowd {
						defer h.Subscribe(co.Context(), pubsub.To(new(recorder)), "a").Close()
					}
					subscribed.Done()
					return errors.Join(core.Do(co, w.Stopping()), core.Do(co, c.WriteAll([]byte("bye"))))
				})
			}
		}, append(options, server.WithWorkers(3), server.WithGrace(time.Hour))...))
	})
	received := make([]string, clients)
	for i := range received {
		c, err := net.Dial("tcp", ln.Addr().String())
		must(t, err)
		all.Go(func() {
			defer c.Close()
			got, err := io.ReadAll(c)
			assert.NoError(t, err)
			received[i] = string(got)
		})
	}
	subscribed.Wait()
	return stop, func() []string { all.Wait(); return received }
}

func TestMessagesPublishedBeforeAStopComeBeforeTheGoodbye(t *testing.T) {
	h := pubsub.New[pubsub.Bytes](pubsub.Options{})
	stop, wait := audience(t, h)
	for range 100 {
		_, err := h.Publish("a", pubsub.Bytes(".")).Wait(t.Context())
		must(t, err)
	}
	stop()
	for _, got := range wait() {
		assert.Equal(t, strings.Repeat(".", 100)+"bye", got)
	}
	assert.Zero(t, h.Stats().Missed)
}

func TestMessagesPublishedDuringAStopAreDeliveredOrCounted(t *testing.T) {
	for _, drain := range []time.Duration{0, 100 * time.Millisecond} {
		t.Run(fmt.Sprint(drain), func(t *testing.T) {
			h := pubsub.New[pubsub.Bytes](pubsub.Options{Backlog: 4 << 10})
			stop, wait := audience(t, h, server.WithDrain(drain))
			stop()
			counted := 0
			for subscribers := 1; subscribers > 0; counted += subscribers { // which must not put the stop off
				var err error
				subscribers, err = h.Publish("a", pubsub.Bytes(".")).Wait(t.Context())
				must(t, err)
			}
			for _, got := range wait() {
				assert.Equal(t, "bye", strings.TrimLeft(got, "."))
			}
			assert.EqualValues(t, counted, h.Stats().Delivered+h.Stats().Missed)
		})
	}
}

func TestSubscriberThatLeavesBeforeItsMessageIsCounted(t *testing.T) {
	inBubble(t, pubsub.Options{}, func(t *testing.T, co *core.Co, h *hub) {
		s := h.Subscribe(co.Context(), pubsub.To(new(recorder)), "a")
		must(t, core.Do(co, h.Publish("a", pubsub.Bytes("."))))
		s.Close()
		settle(co)
		assert.Equal(t, pubsub.Stats{Published: 1, Missed: 1}, h.Stats())
	})
}
