package server_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func async(body func(co *core.Co, c *netio.Conn) error) handler {
	return func(c *netio.Conn) core.Future[core.Void] {
		return core.AsyncVoid(func(co *core.Co) error { return body(co, c) })
	}
}

// says greets, and then waits for input.
func says(text string) handler {
	return async(func(co *core.Co, c *netio.Conn) error {
		return errors.Join(core.Do(co, c.WriteAll([]byte(text))), core.Do(co, c.Borrow()))
	})
}

func (r *rig) assertSilent(c net.Conn) {
	require.NoError(r.t, c.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	_, err := c.Read(make([]byte, 1))
	require.ErrorIs(r.t, err, os.ErrDeadlineExceeded)
	require.NoError(r.t, c.SetReadDeadline(time.Now().Add(20*time.Second)))
}

func TestListenersShareOneCapAndOneShutdown(t *testing.T) {
	var other *netio.Listener
	r := startServer(t, func(s *server.Server, ln *netio.Listener) {
		other = listen(t)
		server.Handle(s, ln, says("a"))
		server.Handle(s, other, says("b"))
	}, server.WithMaxConns(2))
	a, b := r.dial(), r.dialTo(other)
	assert.Equal(t, "ab", string([]byte{r.readByte(a), r.readByte(b)}))
	third := r.dialTo(other)
	r.assertSilent(third)
	require.NoError(t, a.Close())
	assert.EqualValues(t, 'b', r.readByte(third))
	stats := r.server.Stats()
	assert.Equal(t, [3]int64{2, 3, 2}, [3]int64{stats.Conns, stats.Accepted, int64(len(stats.Workers))})

	r.stop()
	require.NoError(t, errors.Join(b.Close(), third.Close(), r.wait()))
	assert.ErrorIs(t, other.Close(), net.ErrClosed)
	assert.Zero(t, r.server.Stats().Conns)
}

func TestBlockedWorkerKeepsNobodyFromTheOthers(t *testing.T) {
	for blocked := range 2 {
		t.Run(fmt.Sprint("worker ", blocked), func(t *testing.T) {
			workers, release, stuck := make(chan *server.Worker, 2), make(chan core.Void), make(chan core.Void)
			r := start(t, func(w *server.Worker) handler {
				if w.Index() == blocked {
					workers <- w
				}
				return untilInput(w)
			})
			first := r.dial()
			r.readByte(first) // set-up is over
			core.Spawn((<-workers).Executor(), core.AsyncVoid(func(*core.Co) error { close(stuck); <-release; return nil }))
			<-stuck
			defer close(release)
			served := make(chan byte, 2)
			for range 2 {
				go func(c net.Conn) {
					if b := []byte{0}; read(c, b) == nil {
						served <- b[0]
					}
				}(r.dial())
			}
			assert.EqualValues(t, 1-blocked, <-served)
		})
	}
}

func read(c net.Conn, p []byte) error {
	_, err := io.ReadFull(c, p)
	return err
}

func TestListenerThatFailsAtTheCapStopsTheServer(t *testing.T) {
	r := start(t, untilInput, server.WithMaxConns(1), server.WithGrace(0))
	r.readByte(r.dial())
	require.NoError(t, r.ln.Close())
	assert.ErrorIs(t, r.wait(), net.ErrClosed)
}

func TestBackgroundTaskServesTheDrainAndEndsWithIt(t *testing.T) {
	ended := make(chan error, 2)
	r := start(t, func(w *server.Worker) handler {
		goodbyes := tasksync.NewChan[string](1)
		w.Background(core.AsyncVoid(func(co *core.Co) (err error) {
			defer func() { ended <- co.Err() }()
			for err == nil {
				err = core.Do(co, goodbyes.Send("."))
			}
			return err
		}))
		return greeting(func(co *core.Co, w *server.Worker, c *netio.Conn) error {
			err := core.Do(co, w.Stopping())
			for range 3 {
				text, recvErr := core.Await(co, goodbyes.Recv())
				err = errors.Join(err, recvErr, core.Do(co, core.Sleep(5*time.Millisecond)), core.Do(co, c.WriteAll([]byte(text))))
			}
			return err
		})(w)
	}, server.WithGrace(time.Hour))
	c := r.dial()
	r.readByte(c)
	r.stop()
	assert.Equal(t, "...", r.rest(c))
	require.NoError(t, r.wait())
	assert.Equal(t, []error{core.ErrCanceled, core.ErrCanceled}, []error{<-ended, <-ended})
}

func TestFailureBesideTheHandlersStopsTheServer(t *testing.T) {
	for cause, f := range map[string]core.Future[core.Void]{
		"no database": future.Fail[core.Void](errors.New("no database")),
		"cut short":   core.AsyncVoid(func(*core.Co) error { panic("boom") }),
	} {
		r := start(t, func(w *server.Worker) handler { w.Background(f); return nil }, server.WithWorkers(1))
		assert.ErrorContains(t, r.wait(), cause)
	}
	r := startServer(t, func(s *server.Server, ln *netio.Listener) {
		server.Handle(s, ln, says(""))
		s.Go(func(_, _ context.Context) error { return io.ErrNoProgress })
	})
	assert.ErrorIs(t, r.wait(), io.ErrNoProgress)
}

type errorList []error

func (errorList) Error() string { return "several" }

func TestServiceSeesTheWorkersAndMayFailWithAnyError(t *testing.T) {
	s := server.New(pollerkit.NewPoll, server.WithWorkers(2))
	s.Go(func(_, _ context.Context) error {
		assert.Len(t, s.Workers(), 2)
		return errorList{io.EOF}
	})
	assert.ErrorAs(t, s.Run(t.Context()), new(errorList))
}

func TestHandlerEndsQuietlyForAReasonOfItsOwn(t *testing.T) {
	r := start(t, func(*server.Worker) handler {
		return async(func(*core.Co, *netio.Conn) error { return fmt.Errorf("%w: banned", server.ErrDone) })
	})
	assert.Empty(t, r.rest(r.dial()))
	assert.Zero(t, r.log.Count("banned"))
}

func TestConnectionThatIsHandedToNetConnOutlivesItsHandler(t *testing.T) {
	lent := make(chan net.Conn, 1)
	r := start(t, func(*server.Worker) handler {
		return async(func(co *core.Co, c *netio.Conn) error {
			lent <- stream.NetConn(co.Context(), stream.New(c))
			return nil
		})
	}, server.WithMaxConns(1))
	first, nc, second := r.dial(), <-lent, r.dial()
	r.assertSilent(first)
	assert.Empty(t, lent, "it still counts")
	_, err := io.WriteString(nc, "later")
	require.NoError(t, errors.Join(err, nc.Close()))
	assert.Equal(t, "later", r.rest(first))
	require.NoError(t, errors.Join(first.Close(), (<-lent).Close()))
	assert.Empty(t, r.rest(second))
}

// fromLine reads a header such as "from 192.0.2.1:80\n".
func fromLine(r *bufio.Reader) (net.Addr, error) {
	if start, err := r.Peek(5); err != nil || string(start) != "from " {
		return nil, errors.New("no header")
	}
	line, err := r.ReadString('\n')
	if err != nil {
		return nil, err
	}
	peer, err := netip.ParseAddrPort(strings.TrimSpace(line[5:]))
	return net.TCPAddrFromAddrPort(peer), err
}

func startWithHeader(t *testing.T, timeout time.Duration, options ...server.Option) *rig {
	return startServer(t, func(s *server.Server, ln *netio.Listener) {
		server.Handle(s, ln, async(func(co *core.Co, c *netio.Conn) error {
			if err := core.Do(co, c.WriteAll(fmt.Append(nil, c.RemoteAddr()))); err != nil {
				return err
			}
			return core.Do(co, stream.Copy(c, c))
		}), server.WithHeader(timeout, fromLine))
	}, options...)
}

func (r *rig) send(pieces ...string) *net.TCPConn {
	c := r.dial()
	for _, p := range pieces {
		_, err := io.WriteString(c, p)
		require.NoError(r.t, err)
		time.Sleep(time.Millisecond)
	}
	return c.(*net.TCPConn)
}

func TestHeaderSetsThePeerHoweverItIsCut(t *testing.T) {
	const input = "from [2001:db8::1]:80\n, hello"
	r := startWithHeader(t, time.Minute)
	for cut := range len(input) {
		c := r.send(input[:cut], input[cut:])
		require.NoError(t, c.CloseWrite())
		assert.Equal(t, "[2001:db8::1]:80, hello", r.rest(c))
	}
}

func TestBadHeaderClosesTheConnection(t *testing.T) {
	r := startWithHeader(t, 200*time.Millisecond)
	for _, input := range []string{"GET / HTTP/1.1\r\n", "from " + strings.Repeat("1", 5000), "", "from 1"} {
		got, err := io.ReadAll(r.send(input))
		assert.Empty(t, got)
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	}
	assert.Equal(t, [2]int{1, 1}, [2]int{r.log.Count("no header"), r.log.Count("over 4096 bytes")})
}

func TestCapForEachPeerCountsTheHeadersAddress(t *testing.T) {
	r := startWithHeader(t, time.Minute, server.WithMaxConnsPerPeer(1))
	first := r.send("from 192.0.2.1:1\n")
	r.readByte(first)
	r.readByte(r.send("from 192.0.2.2:1\n"))
	for range 2 {
		assert.ErrorIs(t, sock.PortableNet(read(r.send("from [::ffff:192.0.2.1]:2\n"), []byte{0})), syscall.ECONNRESET)
	}
	assert.EqualValues(t, 2, r.server.Stats().Refused)
	assert.Equal(t, 1, r.log.Count("refusing"))

	require.NoError(t, first.Close())
	require.Eventually(t, func() bool { return r.server.Stats().Conns == 1 }, 20*time.Second, time.Millisecond)
	r.readByte(r.send("from 192.0.2.1:3\n"))
}

func TestCapForEachPeerNeedsNoHeader(t *testing.T) {
	r := start(t, untilInput, server.WithMaxConnsPerPeer(1))
	r.readByte(r.dial())
	c, err := net.Dial("tcp", r.ln.Addr().String())
	if err == nil {
		defer c.Close()
		err = read(c, []byte{0})
	}
	assert.ErrorIs(t, sock.PortableNet(err), syscall.ECONNRESET)
}
