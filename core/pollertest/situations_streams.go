package pollertest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

func manyConnections(s *stage) {
	ln := s.listen()
	peers := make([]net.Conn, 40)
	for i := range peers {
		c, peer := s.accept(ln)
		core.Spawn(s.ex, core.AsyncVoid(echo(c)))
		peers[i] = peer
	}
	// The echo's buffer has 512 bytes: these end in a short read, an exact one, and both.
	for _, size := range []int{100, 512, 1500} {
		message := func(i int) string { return strings.Repeat(strconv.Itoa(i)+" ", size)[:size] }
		for i, peer := range peers {
			s.say(peer, message(i))
		}
		for i, peer := range peers {
			s.hear(peer, message(i))
		}
	}
}

func readersAndWriter(s *stage) {
	e, peer := s.socketPair()
	s.fill(e)
	c := s.adopt(e)
	first, writer, second := s.start(reads(c, "x")), s.start(writes(c, []byte("y"), 1)), s.start(reads(c, "x"))
	s.send(peer, "x")
	s.ends(first, "the first reader", nil)
	s.drain(peer)
	s.ends(writer, "the writer", nil)
	s.send(peer, "x")
	s.ends(second, "the second reader", nil)
}

func dataWithTheEnd(s *stage) {
	for _, size := range []int{0, 1, 511, 512, 513, 4000} {
		for _, urgent := range []bool{false, true} {
			c, conn := s.connect()
			peer, want := s.dupConn(conn), strings.Repeat("x", size)
			var got []byte
			reader := s.start(func(co *core.Co) error {
				for buf := make([]byte, 512); ; {
					n, err := core.Await(co, c.Read(buf))
					if got = append(got, buf[:n]...); err != nil {
						return err
					}
				}
			})
			// Sent from a task, all of it is there before the reader runs.
			s.do("the peer's writes", func(*core.Co) error {
				_, err := io.WriteString(conn, want[:size/2])
				if urgent {
					err = errors.Join(err, sock.WriteUrgent(peer.fd, []byte("!")))
				}
				_, restErr := io.WriteString(conn, want[size/2:])
				return errors.Join(err, restErr, conn.CloseWrite())
			})
			s.ends(reader, fmt.Sprintf("a reader of %d bytes (urgent data: %v)", size, urgent), io.EOF)
			if string(got) != want {
				s.fatalf("EOF came after %d bytes of %d (urgent data: %v).", len(got), size, urgent)
			}
		}
	}
}

func halfClose(s *stage) {
	const chunks = 64
	chunk := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(chunk) // it cannot fail
	c, peer := s.connect()
	server := s.start(func(co *core.Co) error {
		if err := reads(c, "x")(co); err != io.EOF {
			return fmt.Errorf("reading gave %v, want EOF", err)
		}
		return errors.Join(writes(c, chunk, chunks)(co), c.Close())
	})
	s.must(peer.CloseWrite(), "the peer's half-close")
	s.staysIdle("while a reply waits for a peer that has half-closed")

	got := make([]byte, len(chunk))
	for i := range chunks {
		s.must(s.within("the reply", func() error { _, err := io.ReadFull(peer, got); return err }), "reading the reply")
		if !bytes.Equal(got, chunk) {
			s.fatalf("megabyte %d of the reply is damaged.", i)
		}
	}
	s.ends(server, "the writer of the reply", nil)
	if n, err := peer.Read(got); err != io.EOF {
		s.fatalf("after the reply the peer read %d bytes and %v, want EOF.", n, err)
	}
}

func backpressure(s *stage) {
	c, peer := s.connect()
	greeter := s.start(reads(c, "x")) // so that the poller has been asked about reading
	s.say(peer, "x")
	s.ends(greeter, "a reader", nil)

	chunk, flood := make([]byte, 1<<20), floods(c)
	before := liveHeap()
	writer := s.start(flood)
	var sent atomic.Int64
	go func() { // it ends when the clean-up closes peer
		for range 256 {
			if _, err := peer.Write(chunk); err != nil {
				return
			}
			sent.Add(1)
		}
	}()
	s.staysIdle("while neither end of a connection reads")
	if grown := liveHeap() - before; grown > 4<<20 || sent.Load() == 256 {
		s.fatalf("the peer got rid of %d MB, and the heap grew by %d MB. The poller must not read.", sent.Load(), grown>>20)
	}
	writer.Abort()
	s.ends(writer, "a writer whose peer never reads", core.ErrCanceled)
}

func liveHeap() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func (s *stage) resetPeer(peer *net.TCPConn) {
	s.t.Helper()
	s.must(errors.Join(peer.SetLinger(0), peer.Close()), "the peer's reset")
}

func resetDuringRead(s *stage) {
	bystander := s.echoes()
	c, peer := s.connect()
	reader := s.start(reads(c, "x"))
	s.resetPeer(peer)
	s.ends(reader, "a reader whose peer resets", syscall.ECONNRESET)
	s.staysIdle("while a connection that was reset stays open")
	bystander()
}

func brokenConnections(s *stage) {
	bystander := s.echoes()
	writeFails := func(h task, what string) {
		if err := s.result(h, what); !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.ECONNRESET) {
			s.fatalf("%s: got error %v, want EPIPE or ECONNRESET", what, err)
		}
	}

	c, peer := s.connect()
	writer := s.start(floods(c))
	s.resetPeer(peer)
	writeFails(writer, "a writer whose peer resets")

	c, peer = s.connect()
	s.must(peer.Close(), "close")
	writeFails(s.start(floods(c)), "a writer whose peer has closed")

	s.staysIdle("while broken connections stay open")
	bystander()
}

func oddReadsAndWrites(s *stage) {
	c, peer := s.connect()
	s.do("a read of zero bytes", func(co *core.Co) error { return core.Do(co, c.Read(nil)) })

	slices := make([][]byte, 3000)
	for i := range slices {
		slices[i] = bytes.Repeat([]byte{byte(i)}, i%500) // some are empty
	}
	writer := s.start(func(co *core.Co) error { return core.Do(co, c.WriteVectored(slices)) })
	s.hear(peer, string(bytes.Join(slices, nil)))
	s.ends(writer, "a vectored write of 3,000 slices", nil)
}
