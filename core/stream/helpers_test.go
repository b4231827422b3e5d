package stream_test

import (
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = require.NoError

// inTask runs body on an executor without a poller.
func inTask(t require.TestingT, body func(co *core.Co)) {
	ex := core.NewExecutor()
	defer ex.Close()
	_, err := core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error { body(co); return nil }))
	must(t, err)
}

// inBubble is inTask in virtual time, where a hang is a failure at once.
func inBubble(t *testing.T, body func(t *testing.T, co *core.Co)) {
	synctest.Test(t, func(t *testing.T) { inTask(t, func(co *core.Co) { body(t, co) }) })
}

func await[T any, F core.Future[T]](t testing.TB, co *core.Co, f F) T {
	t.Helper()
	v, err := core.Await(co, f)
	must(t, err)
	return v
}

func spawn(co *core.Co, body func(co *core.Co) error) *core.JoinHandle[core.Void] {
	return core.Spawn(co.Context(), core.AsyncVoid(body))
}

// settle lets the other tasks come to a wait.
func settle(co *core.Co) { _ = core.Do(co, core.Sleep(10*time.Millisecond)) }

func streams() (a, b *stream.Stream) {
	x, y := stream.Pair()
	return stream.New(x), stream.New(y)
}

func noise(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(p)
	return p
}

// readAll is a future for the rest of c.
func readAll(c stream.Conn) core.Future[[]byte] {
	var all []byte
	buf := make([]byte, 32<<10)
	return core.PollFunc[[]byte](func(cx *core.Context) ([]byte, error) {
		for {
			n, err := c.PollRead(cx, buf)
			switch all = append(all, buf[:n]...); err {
			case nil:
			case core.ErrPending:
				return nil, err
			case io.EOF:
				return all, nil
			default:
				return all, err
			}
		}
	})
}

// A script is a Conn whose input comes in given pieces, with a wait before each.
type script struct {
	stream.Conn // nil: what a test does not expect panics
	pieces      [][]byte
	arrived     bool
	writes      []string
	writeErr    error
}

// cut splits data into pieces of the given sizes, over and over.
func cut(data []byte, sizes ...int) *script {
	s := new(script)
	for i := 0; len(data) > 0; i++ {
		n := min(sizes[i%len(sizes)], len(data))
		s.pieces, data = append(s.pieces, data[:n]), data[n:]
	}
	return s
}

func (s *script) PollRead(cx *core.Context, p []byte) (int, error) {
	if s.arrived = !s.arrived; s.arrived {
		cx.Wake(cx.Waker())
		return 0, core.ErrPending
	}
	if len(s.pieces) == 0 {
		return 0, io.EOF
	}
	n := copy(p, s.pieces[0])
	if s.pieces[0] = s.pieces[0][n:]; len(s.pieces[0]) == 0 {
		s.pieces = s.pieces[1:]
	}
	return n, nil
}

func (s *script) PollWrite(_ *core.Context, p []byte) (int, error) {
	if s.writeErr != nil {
		return 0, s.writeErr
	}
	s.writes = append(s.writes, string(p))
	return len(p), nil
}

func (*script) CloseWrite() error { return nil }
func (*script) Close() error      { return nil }

func (s *script) BeginWrite(*core.Context, netio.IfFull) error { return s.writeErr }
func (*script) EndWrite(*core.Context) error                   { return nil }
func (*script) PollFlush(*core.Context) error                  { return nil }
func (*script) RemoteAddr() net.Addr                           { return nil }
func (*script) Abort() error                                   { return nil }
