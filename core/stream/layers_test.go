package stream_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

var stacks = flag.Uint64("stacks", 60, "how many seeds TestRandomStacksLoseNothingSilently tries")

// The wrappers are as a user would write them.
type (
	plain   struct{ stream.Conn }
	flipper struct{ stream.Conn } // inverts the bytes, and takes few at a time
	paced   struct {              // waits before every other write
		stream.Conn
		depth  int
		waited bool
	}
	flipped struct{ net.Conn } // the peer's side of a flipper
)

func flip(p []byte) []byte {
	for i := range p {
		p[i] = ^p[i]
	}
	return p
}

func (f flipper) PollWrite(cx *core.Context, p []byte) (int, error) {
	return f.Conn.PollWrite(cx, flip(bytes.Clone(p[:min(len(p), 5000)])))
}

func (f flipped) Read(p []byte) (int, error) {
	n, err := f.Conn.Read(p)
	return len(flip(p[:n])), err
}

func (p *paced) BeginWrite(cx *core.Context, ifFull netio.IfFull) error {
	if p.waited = !p.waited; p.waited && p.depth == 0 && ifFull == netio.Wait {
		cx.Wake(cx.Waker())
		return core.ErrPending
	}
	err := p.Conn.BeginWrite(cx, ifFull)
	if err == nil {
		p.depth++
	}
	return err
}

func (p *paced) EndWrite(cx *core.Context) error {
	p.depth--
	return p.Conn.EndWrite(cx)
}

// stack puts random layers on both ends of a connection.
func stack(t *testing.T, co *core.Co, r *rand.Rand, c stream.Conn, peer net.Conn) (stream.Conn, net.Conn) {
	for range r.IntN(5) {
		switch r.IntN(5) {
		case 0:
			c = stream.New(c)
		case 1:
			c = plain{c}
		case 2:
			c, peer = flipper{c}, flipped{peer}
		case 3:
			c = &paced{Conn: c}
		case 4:
			clientConfig, serverConfig := configs(t)
			client, shaken := tls.Client(peer, clientConfig), new(core.Shared[core.Void])
			go func() { shaken.Complete(core.Void{}, client.Handshake()) }()
			c, peer = await(t, co, stream.TLSServer(c, serverConfig)), client
			await(t, co, shaken)
		}
	}
	return c, peer
}

// writeRandomly returns the bytes that the writes have accepted, in order.
func writeRandomly(t *testing.T, co *core.Co, r *rand.Rand, s *stream.Stream) (accepted []byte) {
	source := noise(2 << 20)
	for range r.IntN(25) {
		p := source[r.IntN(1000):][:r.IntN([]int{10, 5000, 70_000, 1 << 20}[r.IntN(4)])]
		limit := time.Duration(r.IntN(3)) * time.Millisecond
		switch r.IntN(5) {
		case 0:
			if err := s.TryWrite(co.Context(), p); err != stream.ErrFull {
				must(t, err)
				accepted = append(accepted, p...)
			}
		case 1:
			if err := core.Do(co, future.Timeout(limit, s.Flush())); err != future.ErrTimeout {
				must(t, err)
			}
		case 2: // set aside, for the next write to finish
			w := s.WriteAll(p)
			_, err := w.Poll(co.Context())
			if err == core.ErrPending && w.Written() > 0 {
				await(t, co, s.WriteAll([]byte("next")))
				assert.Equal(t, len(p), await(t, co, w))
				accepted = append(append(accepted, p...), "next"...)
			} else if w.Cancel(); err != core.ErrPending {
				must(t, err)
				accepted = append(accepted, p...)
			}
		default:
			w, err := s.WriteAll(p), future.ErrTimeout
			for tries := 1 + r.IntN(3); tries > 0 && err == future.ErrTimeout; tries-- {
				err = core.Do(co, future.Timeout(limit, w))
			}
			if err == future.ErrTimeout {
				p, err = p[:w.Written()], nil
			}
			must(t, err)
			accepted = append(accepted, p...)
		}
	}
	return accepted
}

// readRandomly reads to the end at a changing speed, and may talk meanwhile.
func readRandomly(r *rand.Rand, peer net.Conn) ([]byte, error) {
	var all bytes.Buffer
	pause, talks := time.Duration(r.IntN(3))*time.Millisecond, r.IntN(2) == 0
	var talkErr error
	for {
		if _, err := io.CopyN(&all, peer, 1+r.Int64N(200_000)); err == io.EOF {
			return all.Bytes(), talkErr // a write may have taken the reset
		} else if err != nil {
			return all.Bytes(), err
		}
		if time.Sleep(pause); talks && talkErr == nil {
			_, talkErr = peer.Write([]byte("never read"))
		}
	}
}

func TestRandomStacksLoseNothingSilently(t *testing.T) {
	for seed := range *stacks {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			testkit.NoLeaks(t)
			r, log := rand.New(rand.NewPCG(seed, 0)), new(testkit.Log)
			c, raw := tcpPair(t)
			socket, err := c.SyscallConn()
			must(t, err)
			must(t, socket.Control(func(fd uintptr) {
				must(t, sock.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_SNDBUF, 128<<10))
			}))
			ex := testkit.NewExecutor(t, core.WithLogger(log.Logger()))
			defer ex.Close()
			var accepted []byte
			var got core.Shared[[]byte]
			var gaveUp bool
			_, err = core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error {
				below, peer := stack(t, co, r, c, raw)
				s := stream.New(below)
				s.SetHighWater([]int{1, 64 << 10, 8 << 20}[r.IntN(3)])
				go func() {
					defer raw.Close()
					got.Complete(readRandomly(rand.New(rand.NewPCG(seed, 1)), peer))
					// The close_notify of a lower layer may be still to come, and would meet a reset.
					_, _ = io.Copy(io.Discard, raw)
				}()
				accepted = writeRandomly(t, co, r, s)
				switch r.IntN(6) {
				case 4:
					return below.Close()
				case 0:
					return errors.Join(core.Do(co, s.Shutdown()), core.Do(co, &got), s.Close())
				case 1:
					return c.Close()
				case 2:
					go c.Close() //nolint:errcheck // the peer checks the result
					return core.Do(co, &got)
				case 3:
					gaveUp = true
					return s.Abort()
				}
				return s.Close()
			}))
			must(t, err)
			all, err := got.Wait()
			require.True(t, bytes.HasPrefix(accepted, all), "%d bytes came, of %d", len(all), len(accepted))
			if len(all) < len(accepted) {
				require.True(t, gaveUp, "%d bytes came, of %d: %v", len(all), len(accepted), err)
				t.Run("reset", func(t *testing.T) { assert.Error(t, err) })
				if runtime.GOOS == "linux" || runtime.GOOS == "darwin" { // no other kernel says what it held
					assert.Positive(t, ex.Stats().LostBytes)
					assert.Positive(t, log.Count("output was lost"))
				}
			}
		})
	}
}

func TestClosingTLSUnderAStreamLosesNothing(t *testing.T) {
	for _, end := range []func(*stream.TLSConn) error{(*stream.TLSConn).Close, (*stream.TLSConn).CloseWrite} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			client, server := securePair(t, co)
			await(t, co, stream.New(server).WriteAll([]byte("reply")))
			must(t, end(server))
			assert.Equal(t, "reply", string(await(t, co, readAll(client))))
		})
	}
}

func TestTLSShutsDownOnTheExecutorThatItMovedTo(t *testing.T) {
	c, raw := tcpPair(t)
	clientConfig, serverConfig := configs(t)
	got, first := new(core.Shared[[]byte]), testkit.NewExecutor(t)
	defer first.Close()
	go func() { got.Complete(io.ReadAll(tls.Client(raw, clientConfig))) }()
	var s *stream.Stream
	testkit.RunOn(t, first, func(co *core.Co) {
		s = stream.New(await(t, co, stream.TLSServer(c, serverConfig)))
		must(t, errors.Join(core.Do(co, s.Flush()), c.Detach()))
	})
	testkit.Run(t, func(co *core.Co) { must(t, errors.Join(core.Do(co, s.Shutdown()), core.Do(co, got))) })
}

func TestFlushThroughAWrapperWaitsForTheSocket(t *testing.T) {
	c, peer := tcpPair(t)
	testkit.Run(t, func(co *core.Co) {
		s := stream.New(plain{stream.New(c)})
		must(t, s.TryWrite(co.Context(), make([]byte, 16<<20)))
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(20*time.Millisecond, s.Flush())))
		go io.Copy(io.Discard, peer) //nolint:errcheck // the flush shows it
		await(t, co, s.Flush())
	})
}

func TestWriterOnAnotherExecutorIsTurnedAway(t *testing.T) {
	c, raw := tcpPair(t)
	clientConfig, serverConfig := configs(t)
	p, got := noise(200<<10), new(core.Shared[[]byte])
	go func() { got.Complete(io.ReadAll(tls.Client(raw, clientConfig))) }()
	testkit.Run(t, func(co *core.Co) {
		s := stream.New(await(t, co, stream.TLSServer(c, serverConfig)))
		var stop, stopped core.Shared[core.Void]
		go func() {
			defer stopped.Complete(core.Void{}, nil)
			testkit.Run(t, func(co *core.Co) {
				for _, err := stop.Poll(co.Context()); err != nil; _, err = stop.Poll(co.Context()) {
					for _, err := range []error{
						core.Do(co, s.WriteAll(p)), core.Do(co, s.WriteAll(p[:9])), s.TryWrite(co.Context(), p), core.Do(co, s.Shutdown()),
						core.Do(co, c.WriteAll(p)), core.Do(co, c.WriteAll(p[:9])), c.TryWriteShared(co.Context(), p), core.Do(co, c.Flush()),
					} {
						assert.ErrorIs(t, err, core.ErrWrongExecutor)
					}
					await(t, co, core.Yield(co.Context()))
				}
			})
		}()
		for range 100 {
			await(t, co, s.WriteAll(p))
		}
		stop.Complete(core.Void{}, nil)
		await(t, co, &stopped)
		must(t, s.Close())
		assert.True(t, bytes.Equal(bytes.Repeat(p, 100), await(t, co, got)))
	})
}
