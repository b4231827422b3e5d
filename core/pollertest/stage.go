package pollertest

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/netio"
)

// A stage is a running executor. The test's goroutine spawns tasks on it, and
// plays their peers with package net.
type stage struct {
	fixture
	ex     *core.Executor
	before []int // the descriptors that were open before the poller was made
}

type task = *core.JoinHandle[core.Void]

func newStage(t *testing.T, newPoller func() (core.Poller, error), promise string) *stage {
	t.Helper()
	checkLeaks(t)
	return openStage(fixture{t, promise}, newPoller)
}

func openStage(f fixture, newPoller func() (core.Poller, error)) *stage {
	f.t.Helper()
	s := &stage{fixture: f, before: descriptors()}
	p, err := newPoller()
	s.must(err, "making a poller")
	// A loaded machine stalls tasks, and a panic comes back through its handle.
	s.ex = core.NewExecutor(core.WithPoller(p), core.WithLogger(slog.New(slog.DiscardHandler)))
	var curtain core.Shared[core.Void]
	ended := make(chan error, 1)
	go func() {
		_, err := core.BlockOn(s.ex, &curtain)
		ended <- err
	}()
	f.t.Cleanup(func() {
		s.must(s.within("closing the executor", func() error {
			closeErr := s.ex.Close()
			if err := <-ended; !errors.Is(err, core.ErrClosed) {
				return fmt.Errorf("the executor had stopped: %w", err)
			}
			return closeErr
		}), "closing the executor")
	})
	return s
}

// within returns what f returns, or fails the test if f hangs.
func (s *stage) within(what string, f func() error) error {
	s.t.Helper()
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		s.fatalf("%s is still waiting after %v. An event or a Notify has been lost.", what, patience)
		return nil
	}
}

// start spawns body, and returns when it has first had to wait.
func (s *stage) start(body func(co *core.Co) error) task {
	s.t.Helper()
	h := core.Spawn(s.ex, core.AsyncVoid(body))
	s.do("a task spawned from another goroutine", func(*core.Co) error { return nil })
	return h
}

func (s *stage) result(h task, what string) error {
	s.t.Helper()
	return s.within(what, func() error { _, err := h.Wait(); return err })
}

// ends checks that h ends with want, which may be nil.
func (s *stage) ends(h task, what string, want error) {
	s.t.Helper()
	if err := s.result(h, what); !errors.Is(err, want) {
		s.fatalf("%s: got error %v, want %v", what, err, want)
	}
}

// do runs body to its end, which must be a success.
func (s *stage) do(what string, body func(co *core.Co) error) {
	s.t.Helper()
	s.ends(core.Spawn(s.ex, core.AsyncVoid(body)), what, nil)
}

func (s *stage) staysIdle(when string) {
	s.t.Helper()
	if !settlesDown(2 * moment) {
		s.fatalf("the process burns CPU %s. Something is reported again and again.", when)
	}
}

func (s *stage) closeLater(c io.Closer) { s.t.Cleanup(func() { _ = c.Close() }) }

func (s *stage) listen() *netio.Listener {
	s.t.Helper()
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	s.must(err, "listen")
	s.closeLater(ln)
	return ln
}

// accept has a task wait on ln, and connects to it.
func (s *stage) accept(ln *netio.Listener) (c *netio.Conn, peer *net.TCPConn) {
	s.t.Helper()
	h := s.start(func(co *core.Co) (err error) {
		c, err = core.Await(co, ln.Accept())
		return err
	})
	peer, err := net.DialTCP("tcp", nil, ln.Addr().(*net.TCPAddr))
	s.must(err, "dial")
	s.closeLater(peer)
	s.ends(h, "an accept", nil)
	s.closeLater(c)
	return c, peer
}

func (s *stage) connect() (*netio.Conn, *net.TCPConn) {
	s.t.Helper()
	return s.accept(s.listen())
}

// adopt returns a Conn on a duplicate of e, and closes e.
func (s *stage) adopt(e end) *netio.Conn {
	s.t.Helper()
	defer e.close()
	fd, err := sock.Dup(e.fd)
	s.must(err, "dup")
	c, err := netio.AdoptFD(fd, "socket")
	s.must(err, "adopting a descriptor")
	s.closeLater(c)
	return c
}

func (s *stage) say(peer io.Writer, text string) {
	s.t.Helper()
	s.must(s.within("the peer's write", func() error { _, err := io.WriteString(peer, text); return err }), "the peer's write")
}

func (s *stage) hear(peer io.Reader, want string) {
	s.t.Helper()
	got := make([]byte, len(want))
	s.must(s.within("the peer's read", func() error { _, err := io.ReadFull(peer, got); return err }), "the peer's read")
	if string(got) != want {
		s.fatalf("the peer read %.40q, want %.40q", got, want)
	}
}

// echoes returns a function that makes one round trip on a new connection.
func (s *stage) echoes() (roundTrip func()) {
	s.t.Helper()
	c, peer := s.connect()
	s.start(echo(c))
	return func() {
		s.t.Helper()
		s.say(peer, "ping")
		s.hear(peer, "ping")
	}
}

func echo(c *netio.Conn) func(*core.Co) error {
	return func(co *core.Co) error {
		for buf := make([]byte, 512); ; {
			n, err := core.Await(co, c.Read(buf))
			if err != nil {
				return err
			}
			if err := core.Do(co, c.WriteAll(buf[:n])); err != nil {
				return err
			}
		}
	}
}

// reads returns a body that reads want, in as many reads as it takes.
func reads(c *netio.Conn, want string) func(*core.Co) error {
	return func(co *core.Co) error {
		got := make([]byte, len(want))
		for n := 0; n < len(got); {
			more, err := core.Await(co, c.Read(got[n:]))
			if err != nil {
				return err
			}
			n += more
		}
		if string(got) != want {
			return fmt.Errorf("read %q, want %q", got, want)
		}
		return nil
	}
}

// writes returns a body that writes p so many times.
func writes(c *netio.Conn, p []byte, times int) func(*core.Co) error {
	return func(co *core.Co) error {
		for range times {
			if err := core.Do(co, c.WriteAll(p)); err != nil {
				return err
			}
		}
		return nil
	}
}

// floods returns a body that tries to write 256 MB, far more than buffers hold.
func floods(c *netio.Conn) func(*core.Co) error { return writes(c, make([]byte, 1<<20), 256) }
