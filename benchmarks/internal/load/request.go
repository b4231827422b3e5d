//go:build linux

package load

import (
	"fmt"
	"time"
)

// request starts one request, and notes which bytes must come back where.
func (g *Generator) request(due time.Duration) error {
	if g.publishers != nil {
		if g.job.Protocol.Gateway() {
			return g.post()
		}
		return g.publish()
	}
	c := <-g.free
	if c.fd < 0 {
		if err := g.dial(c); err != nil {
			return fmt.Errorf("dial: %w", err)
		}
	}
	g.pending++
	c.far.due = due
	var request, reply []byte
	switch g.job.Protocol {
	case WSEcho, Gateway, GatewayTLS:
		return g.requestWebSocket(c)
	case KV, KVTLS:
		if c.pipeline == nil {
			c.pipeline, c.replies = g.pipeline(c.id)
		}
		request, reply = c.pipeline, c.replies
	case Publish:
		request = command(nil, "SUBSCRIBE", "news")
		reply = []byte("*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n")
	default:
		request = g.message()
		reply = request
	}
	c.far.expect = reply
	return c.send(request)
}

// message differs from its neighbours, so a reply on the wrong connection, or
// a stale one, shows.
func (g *Generator) message() []byte {
	g.messages++
	return g.noise[g.messages%offsets:][:g.job.Size]
}

// pipeline sets keys of one connection and gets each back.
func (g *Generator) pipeline(id int) (commands, replies []byte) {
	for i := range Depth / 2 {
		key, value := fmt.Sprintf("key:%d:%d", id, i), string(g.message())
		commands = command(command(commands, "SET", key, value), "GET", key)
		replies = bulk(append(replies, "+OK\r\n"...), value)
	}
	return commands, replies
}

func (g *Generator) publish() error {
	payload := string(g.message())
	delivery := command(nil, "message", "news", payload)
	for _, c := range g.conns {
		c.expect = delivery
	}
	g.publishers[0].expect = fmt.Appendf(nil, ":%d\r\n", g.job.Conns)
	g.pending += len(g.conns)
	return g.publishers[0].send(command(nil, "PUBLISH", "news", payload))
}

// command appends an array of strings in the Redis protocol.
func command(b []byte, words ...string) []byte {
	b = fmt.Appendf(b, "*%d\r\n", len(words))
	for _, w := range words {
		b = bulk(b, w)
	}
	return b
}

func bulk(b []byte, s string) []byte {
	return fmt.Appendf(b, "$%d\r\n%s\r\n", len(s), s)
}
