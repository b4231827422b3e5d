package netio_test

import (
	"fmt"
	"log"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

// blockOn runs body. A server would take its poller from a poller module.
func blockOn(body func(co *core.Co) error) {
	p, err := pollerkit.NewPoll()
	if err != nil {
		log.Fatal(err)
	}
	ex := core.NewExecutor(core.WithPoller(p))
	defer ex.Close()
	if _, err := core.BlockOn(ex, core.AsyncVoid(body)); err != nil {
		log.Print(err)
	}
}

func Example() {
	blockOn(func(co *core.Co) error {
		ln, err := netio.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer ln.Close()

		core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
			c, err := core.Await(co, ln.Accept())
			if err != nil {
				return err
			}
			defer c.Close()
			return core.Do(co, c.WriteAll([]byte("hello")))
		}))

		c, err := core.Await(co, netio.Dial("tcp", ln.Addr().String()))
		if err != nil {
			return err
		}
		defer c.Close()
		buf := make([]byte, 64)
		n, err := core.Await(co, c.Read(buf))
		fmt.Printf("%s\n", buf[:n])
		return err
	})
	// Output: hello
}

func ExampleListenUDP() {
	blockOn(func(co *core.Co) error {
		server, err := netio.ListenUDP("udp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer server.Close()
		client, err := core.Await(co, netio.DialUDP("udp", server.LocalAddr().String()))
		if err != nil {
			return err
		}
		defer client.Close()

		if err := core.Do(co, client.Send([]byte("ping"))); err != nil {
			return err
		}
		m, err := core.Await(co, server.Recv(make([]byte, 1500)))
		fmt.Printf("%s from %v\n", m.Data, m.Addr.Addr())
		return err
	})
	// Output: ping from 127.0.0.1
}
