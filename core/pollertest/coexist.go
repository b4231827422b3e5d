package pollertest

import (
	"net"
	"sync"
	"testing"

	"github.com/rouse-rt/rouse/core"
)

// Coexist checks a poller that is built on another library, in one process with
// an ordinary server of that library. The server is a TCP echo that listens on
// addr, and Coexist stops it. Neither side may be disturbed when the other is
// busy, blocked or closed.
func Coexist(t *testing.T, newPoller func() (core.Poller, error), addr string, stopServer func() error) {
	f := fixture{t, "A poller and its library's own server leave each other alone"}
	first, second := openStage(f, newPoller), openStage(f, newPoller)
	client, err := net.Dial("tcp", addr)
	f.must(err, "dialing the server")
	defer client.Close()
	onServer := func() { second.say(client, "ping"); second.hear(client, "ping") }
	onSecond := second.echoes()
	c, peer := first.connect()
	first.start(echo(c))

	for range 100 { // requests are in flight on both at once
		first.say(peer, "pong")
		onServer()
		onSecond()
		first.hear(peer, "pong")
	}

	c, peer = first.connect()
	blocked, thawed := make(chan struct{}), make(chan struct{})
	thaw := sync.OnceFunc(func() { close(thawed) })
	defer thaw()
	first.start(func(co *core.Co) error {
		err := reads(c, "!")(co)
		close(blocked)
		<-thawed //rousevet:ignore blocking this is to block the whole executor
		return err
	})
	first.say(peer, "!")
	f.must(first.within("a reader", func() error { <-blocked; return nil }), "a reader")
	for range 100 {
		first.say(peer, "unread")
		onServer()
		onSecond()
	}
	thaw()

	f.must(first.within("closing an executor", first.ex.Close), "closing an executor")
	onServer()
	f.must(second.within("stopping the server", stopServer), "stopping the server")
	onSecond()
}
