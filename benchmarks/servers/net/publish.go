package main

import (
	"net"
	"strings"
	"sync"

	"github.com/tidwall/redcon"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

// servePublish is the usual broadcast on goroutines: each subscriber has a
// queue and a goroutine that writes, so a slow one holds nobody up. Redcon only
// parses and formats here.
func servePublish(cfg setup.Config) error {
	var mu sync.Mutex
	subscribers := map[chan []byte]string{} // to the channel's name

	publish := func(channel string, payload []byte) (receivers int64) {
		message := redcon.AppendBulk(pushHeader("message", channel), payload)
		mu.Lock()
		defer mu.Unlock()
		for queue, name := range subscribers {
			if name == channel {
				select {
				case queue <- message:
					receivers++
				default:
				}
			}
		}
		return receivers
	}

	return serve(cfg, func(c net.Conn) {
		queue := make(chan []byte, 64)
		go func() {
			for message := range queue {
				if _, err := c.Write(message); err != nil {
					_ = c.Close() // ends the reader, which closes the queue
				}
			}
		}()
		for commands := redcon.NewReader(c); ; {
			cmd, err := commands.ReadCommand()
			if err != nil {
				break
			}
			switch name := strings.ToUpper(string(cmd.Args[0])); {
			case name == "SUBSCRIBE" && len(cmd.Args) == 2:
				mu.Lock()
				subscribers[queue] = string(cmd.Args[1])
				queue <- redcon.AppendInt(pushHeader("subscribe", string(cmd.Args[1])), 1)
				mu.Unlock()
			case name == "PUBLISH" && len(cmd.Args) == 3:
				queue <- redcon.AppendInt(nil, publish(string(cmd.Args[1]), cmd.Args[2]))
			default:
				queue <- redcon.AppendError(nil, "ERR unknown command")
			}
		}
		mu.Lock()
		delete(subscribers, queue)
		mu.Unlock()
		close(queue)
		_ = c.Close()
	})
}

func pushHeader(kind, channel string) []byte {
	return redcon.AppendBulkString(redcon.AppendBulkString(redcon.AppendArray(nil, 3), kind), channel)
}
