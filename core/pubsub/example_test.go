package pubsub_test

import (
	"fmt"
	"log"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/stream"
)

func Example() {
	ex := core.NewExecutor()
	defer ex.Close()
	line, err := core.BlockOn(ex, core.Async(func(co *core.Co) ([]byte, error) {
		c, client := stream.Pair()

		hub := pubsub.New[pubsub.Bytes](pubsub.Options{})
		subscriber := hub.Subscribe(co.Context(), pubsub.To(c), "news", "weather")
		defer subscriber.Close()
		if err := core.Do(co, hub.Publish("news", pubsub.Bytes("extra!\n"))); err != nil {
			return nil, err
		}
		return core.Await(co, stream.New(client).ReadLine())
	}))
	if err != nil {
		log.Print(err)
	}
	fmt.Printf("%s\n", line)
	// Output: extra!
}
