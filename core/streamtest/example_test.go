package streamtest_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/streamtest"
)

// shout answers each line in capitals.
func shout(c stream.Conn) core.Future[core.Void] {
	return core.AsyncVoid(func(co *core.Co) error {
		s := stream.New(c)
		defer s.Close()
		for {
			line, err := core.Await(co, s.ReadLine())
			if err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			if err := core.Do(co, s.WriteAll(append(bytes.ToUpper(line), '\n'))); err != nil {
				return err
			}
		}
	})
}

func TestShout(t *testing.T) {
	faults := streamtest.Faults{ShortReads: true, ShortWrites: true, Delay: time.Second}
	streamtest.Run(t, 100, func(t *testing.T, co *core.Co, seed uint64) error {
		conn, peer := streamtest.Pair(seed, faults)
		core.Spawn(co.Context(), shout(conn))
		client := stream.New(peer)
		defer client.Close()
		if err := core.Do(co, client.WriteAll([]byte("hello\n"))); err != nil {
			return err
		}
		reply, err := core.Await(co, client.ReadLine())
		if string(reply) != "HELLO" {
			t.Errorf("got %q", reply)
		}
		return err
	})
}

// A reader that takes one read for one message is wrong on any network.
func ExamplePair() {
	ex := core.NewExecutor()
	defer ex.Close()
	conn, peer := streamtest.Pair(1, streamtest.Faults{ShortReads: true})
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
		client := stream.New(peer)
		if err := core.Do(co, client.WriteAll([]byte("one whole message"))); err != nil {
			return err
		}
		if err := client.Close(); err != nil {
			return err
		}
		s := stream.New(conn)
		defer s.Close()
		for {
			piece, err := core.Await(co, s.ReadAvailable())
			if err != nil {
				return err
			}
			fmt.Printf("%q\n", piece)
		}
	}))
	fmt.Println(err)
	// Output:
	// "o"
	// "ne"
	// " w"
	// "hole me"
	// "ssag"
	// "e"
	// EOF
}
