package stream_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

func shout(co *core.Co, c stream.Conn) error {
	s := stream.New(c)
	defer s.Close()
	for {
		line, err := core.Await(co, s.ReadLine())
		if err != nil {
			return err // io.EOF when the client is done
		}
		if err := core.Do(co, s.WriteAll(append(bytes.ToUpper(line), '\n'))); err != nil {
			return err
		}
	}
}

type counter struct {
	stream.Conn
	sent int
}

func (c *counter) PollWrite(cx *core.Context, p []byte) (int, error) {
	n, err := c.Conn.PollWrite(cx, p)
	c.sent += n
	return n, err
}

func ExampleConn() {
	run(func(co *core.Co) error {
		a, _ := stream.Pair()
		c := &counter{Conn: a}
		s := stream.New(c)
		err := errors.Join(core.Do(co, s.WriteAll([]byte("hello"))), s.Close())
		fmt.Println(c.sent)
		return err
	})
	// Output: 5
}

func run(body func(co *core.Co) error) {
	ex := core.NewExecutor()
	defer ex.Close()
	if _, err := core.BlockOn(ex, core.AsyncVoid(body)); err != nil {
		log.Print(err)
	}
}

func Example() {
	run(func(co *core.Co) error {
		client, server := stream.Pair()
		core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error { return shout(co, server) }))

		s := stream.New(client)
		defer s.Close()
		if err := core.Do(co, s.WriteAll([]byte("hello\r\n"))); err != nil {
			return err
		}
		reply, err := core.Await(co, s.ReadLine()) // the request leaves when this waits
		fmt.Printf("%s\n", reply)
		return err
	})
	// Output: HELLO
}

func ExampleStream_ReadPrefixed() {
	run(func(co *core.Co) error {
		a, b := stream.Pair()
		sender, receiver := stream.New(a), stream.New(b)
		defer sender.Close()
		defer receiver.Close()
		receiver.SetReadLimit(8)
		for _, message := range []string{"short", "far too long"} {
			if err := core.Do(co, sender.WritePrefixed(stream.Uint32BE, []byte(message))); err != nil {
				return err
			}
			frame, err := core.Await(co, receiver.ReadPrefixed(stream.Uint32BE))
			fmt.Printf("%q %v\n", frame, err)
		}
		return nil
	})
	// Output:
	// "short" <nil>
	// "" stream: frame too long: the read limit is 8 bytes
}

func ExampleTLSServer() {
	serve := func(co *core.Co, c stream.Conn, config *tls.Config) error {
		secure, err := core.Await(co, stream.TLSServer(c, config).WithTimeout(50*time.Millisecond))
		if err != nil {
			return err
		}
		log.Printf("protocol %q", secure.ConnectionState().NegotiatedProtocol)
		return shout(co, secure)
	}
	run(func(co *core.Co) error {
		silent, c := stream.Pair()
		fmt.Println(serve(co, c, &tls.Config{}))
		return silent.Close()
	})
	// Output: stream: no TLS handshake within 50ms
}

func ExampleNetConn() {
	run(func(co *core.Co) error {
		a, b := stream.Pair()
		conn := stream.NetConn(co.Context(), a)
		go func() {
			defer conn.Close()
			if _, err := io.WriteString(conn, "from a goroutine\n"); err != nil {
				log.Print(err)
			}
		}()
		s := stream.New(b)
		defer s.Close()
		line, err := core.Await(co, s.ReadLine())
		fmt.Printf("%s\n", line)
		return err
	})
	// Output: from a goroutine
}
