package stream_test

import (
	"crypto/tls"
	"fmt"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

func ExampleHandshake_WithLimiter() {
	config := stream.Compact(&tls.Config{})
	limiter := stream.NewHandshakeLimiter(1024, 50_000)
	serve := func(co *core.Co, c stream.Conn) error {
		secure, err := core.Await(co, stream.TLSServer(c, config).WithLimiter(limiter))
		if err != nil {
			return err
		}
		return shout(co, secure)
	}
	run(func(co *core.Co) error {
		client, c := stream.Pair()
		err := client.Close()
		fmt.Println(serve(co, c))
		return err
	})
	fmt.Printf("%+v\n", limiter.Stats())
	// Output:
	// EOF
	// {Running:0 Waiting:0 Refused:0 Evicted:0 Compact:0 Stock:0}
}
