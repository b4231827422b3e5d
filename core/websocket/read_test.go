package websocket

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

func inTask(t testing.TB, body func(co *core.Co)) {
	ex := core.NewExecutor()
	defer ex.Close()
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error { body(co); return nil }))
	require.NoError(t, err)
}

func newConn(co *core.Co, c stream.Conn, config *Config, client bool) *Conn {
	conn := &Conn{conn: c, config: config, ex: co.Context().Executor()}
	if client {
		conn.set(isClient)
	}
	if config.Compress {
		conn.set(compresses)
	}
	conn.startHeartbeat(co.Context())
	return conn
}

// A cutter gives its input in pieces, with a wait before each.
type cutter struct {
	stream.Conn
	input []byte
	size  func() int
	ready bool
}

func (c *cutter) PollRead(cx *core.Context, p []byte) (int, error) {
	if c.ready = !c.ready; !c.ready {
		cx.Wake(cx.Waker())
		return 0, core.ErrPending
	}
	if len(c.input) == 0 {
		return 0, io.EOF
	}
	n := copy(p, c.input[:min(len(c.input), c.size())])
	c.input = c.input[n:]
	return n, nil
}

const testLimit = 100_000

// readAll has a server read input to its end.
func readAll(t testing.TB, input []byte, size func() int) (all []Message, code Code) {
	inTask(t, func(co *core.Co) {
		a, _ := stream.Pair()
		c := newConn(co, &cutter{Conn: a, input: input, size: size}, &Config{Compress: true, MessageLimit: testLimit, PingInterval: -1}, false)
		for {
			m, err := core.Await(co, c.Read())
			if e, ok := errors.AsType[*CloseError](err); ok {
				require.Equal(t, err, core.Do(co, c.Read()), "the end is permanent")
				code = e.Code
				return
			}
			require.NoError(t, errors.Join(err, m.check()))
			require.LessOrEqual(t, len(m.Data), testLimit)
			all = append(all, Message{m.Type, append([]byte{}, m.Data...)})
		}
	})
	return all, code
}

// checkCutting returns what input means, which must not depend on how it arrives.
func checkCutting(t testing.TB, input []byte, seed uint64) ([]Message, Code) {
	r := rand.New(rand.NewPCG(seed, 1))
	most := []int{1 + len(input)/2000, 200, 20_000}[seed%3]
	want, wantCode := readAll(t, input, func() int { return len(input) })
	got, code := readAll(t, input, func() int { return 1 + r.IntN(most) })
	require.True(t, assert.ObjectsAreEqual(want, got))
	require.Equal(t, wantCode, code)
	return got, code
}

// conversation encodes random messages with package ws, in random fragments with
// control frames between.
func conversation(r *rand.Rand) (input []byte, all []Message) {
	add := func(f ws.Frame) {
		input = append(input, ws.MustCompileFrame(ws.MaskFrameWith(f, [4]byte{byte(r.Uint32()), 2, byte(r.Uint32()), 4}))...)
	}
	for range r.IntN(8) {
		m := Message{[]Type{Text, Binary}[r.IntN(2)], []byte{}}
		for size := []int{0, 100, 300, 70_000}[r.IntN(4)]; len(m.Data) < size; {
			m.Data = append(m.Data, []string{"a", "é", "€", "😀"}[r.IntN(4)]...)
		}
		all = append(all, m)
		h, rest, _ := encode(m, r.IntN(2) == 0, false)
		for h.Fin = false; !h.Fin; h.OpCode, h.Rsv = ws.OpContinuation, 0 {
			n := min(len(rest), r.IntN(2*len(rest)+1))
			h.Fin, h.Length = n == len(rest) && r.IntN(4) > 0, int64(n)
			add(ws.Frame{Header: h, Payload: rest[:n]})
			if rest = rest[n:]; r.IntN(3) == 0 {
				add(ws.NewFrame(ws.OpPing+ws.OpCode(r.IntN(2)), true, make([]byte, r.IntN(126))))
			}
		}
	}
	add(ws.NewCloseFrame(ws.NewCloseFrameBody(4000, "")))
	return input, all
}

func TestAnyCuttingGivesTheSameMessages(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		input, want := conversation(r)
		got, code := checkCutting(t, input, seed)
		require.True(t, assert.ObjectsAreEqual(want, got), "seed %d", seed)
		require.EqualValues(t, 4000, code)

		got, code = checkCutting(t, input[:r.IntN(len(input))], seed)
		require.True(t, len(got) == 0 || assert.ObjectsAreEqual(want[:len(got)], got), "seed %d", seed)
		require.Equal(t, AbnormalClosure, code)

		input[r.IntN(min(len(input), 300))] ^= 1 << r.IntN(8)
		checkCutting(t, input, seed)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("\x01\x81maska\x89\x80mask\x80\x80mask\x88\x82\x00\x00\x00\x00\x03\xe8"), uint64(0))
	f.Add(appendMessage(nil, Message{Text, bytes.Repeat([]byte("é"), 200)}, true, true), uint64(1))
	f.Fuzz(func(t *testing.T, input []byte, seed uint64) { checkCutting(t, input, seed) })
}

func pair(co *core.Co, config *Config) (client, server *Conn) {
	a, b := stream.Pair()
	return newConn(co, a, config, true), newConn(co, b, config, false)
}

func TestIdlePeerIsKeptWhileItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inTask(t, func(co *core.Co) {
			a, b := stream.Pair()
			client, server := newConn(co, a, &Config{PingInterval: -1}, true), newConn(co, b, new(Config), false)
			clientRead, serverRead := core.Spawn(co.Context(), client.Read()), core.Spawn(co.Context(), server.Read())
			require.NoError(t, core.Do(co, core.Sleep(time.Hour+time.Second)))

			clientRead.Abort() // so pings go unanswered
			start := time.Now()
			assert.ErrorIs(t, core.Do(co, serverRead), os.ErrDeadlineExceeded)
			assert.InDelta(t, 75, time.Since(start).Seconds(), 17)
			_ = client.Close() // its peer has reset it
			assert.Equal(t, net.ErrClosed, core.Do(co, client.Read()))
		})
	})
}

func TestWriteToAPeerThatTakesNothingEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inTask(t, func(co *core.Co) {
			_, server := pair(co, new(Config))
			var err error
			for err == nil {
				err = core.Do(co, server.Write(Message{Binary, make([]byte, 50_000)}))
			}
			assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		})
	})
}

func TestBadMessagesAndCodesAreNotSent(t *testing.T) {
	inTask(t, func(co *core.Co) {
		client, server := pair(co, new(Config))
		defer client.Close()
		defer server.Close()
		assert.Equal(t, ErrInvalidUTF8, core.Do(co, server.WriteText("\xff")))
		assert.ErrorContains(t, server.TryWrite(co.Context(), Message{}), "Text or Binary")
		assert.ErrorContains(t, server.Shutdown(AbnormalClosure, ""), "not a code")
		require.NoError(t, core.Do(co, server.WriteText("good")))
		m, err := core.Await(co, client.Read())
		require.NoError(t, err)
		assert.Equal(t, "good", string(m.Data))
	})
}

func TestPreparedIsEncodedOnceForServers(t *testing.T) {
	text := bytes.Repeat([]byte("again "), 1000)
	p, err := Prepare(Message{Text, text})
	require.NoError(t, err)
	for _, compress := range []bool{false, true} {
		inTask(t, func(co *core.Co) {
			client, server := pair(co, &Config{Compress: compress})
			defer client.Close()
			defer server.Close()
			assert.Same(t, &server.Encoded(p)[0], &server.Encoded(p)[0])
			assert.Equal(t, compress, len(server.Encoded(p)) < 200)
			for _, way := range [][2]*Conn{{client, server}, {server, client}} {
				require.NoError(t, stream.New(way[0].Output()).TryWrite(co.Context(), way[0].Encoded(p)))
				m, err := core.Await(co, way[1].Read())
				require.NoError(t, err)
				assert.Equal(t, text, m.Data)
			}
		})
	}
}
