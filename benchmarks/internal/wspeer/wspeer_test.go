package wspeer

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHubAgreesWithSets(t *testing.T) {
	var (
		hub         Hub[int]
		subscribers [5]Subscriber[int]
		model       [4][len(subscribers)]bool
		random      = rand.New(rand.NewPCG(1, 2))
	)
	for range 2000 {
		id, topic := random.IntN(len(subscribers)), random.IntN(len(model))
		s := &subscribers[id]
		s.Conn = id
		switch random.IntN(5) {
		case 0:
			hub.Leave(s)
			for topic := range model {
				model[topic][id] = false
			}
		case 1, 2:
			require.Equal(t, "ok", string(hub.Command(s, []byte("unsub "+strconv.Itoa(topic)))))
			model[topic][id] = false
		default:
			require.Equal(t, "ok", string(hub.Command(s, []byte("sub "+strconv.Itoa(topic)))))
			model[topic][id] = true
		}
		inUse := 0
		for topic, want := range model {
			var got [len(subscribers)]bool
			n := hub.Publish(strconv.Itoa(topic), func(id *int) { got[*id] = !got[*id] })
			require.Equal(t, want, got)
			inUse += min(n, 1)
		}
		require.Len(t, hub.topics, inUse)
	}
}

type slowWriter struct {
	written chan int
	aborts  int
}

func (w *slowWriter) Write(m int) error { w.written <- m; return nil }
func (w *slowWriter) Abort()            { w.aborts++ }

func TestOutboxKeepsOrderUpToItsBacklog(t *testing.T) {
	var outbox Outbox[int]
	w := &slowWriter{written: make(chan int)}
	for m := range 1 + Backlog { // one is being written
		outbox.Send(w, m)
	}
	require.Zero(t, w.aborts)
	outbox.Send(w, -1)
	require.Equal(t, 1, w.aborts)
	for m := range 1 + Backlog {
		require.Equal(t, m, <-w.written)
	}
}
