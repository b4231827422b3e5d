package pollertest

import (
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

// dropsNotify drops one Notify in fifty.
type dropsNotify struct {
	core.Poller
	calls atomic.Int64
}

func (p *dropsNotify) Notify() error {
	if p.calls.Add(1)%50 == 0 {
		return nil
	}
	return p.Poller.Notify()
}

// swapsTokens gives each of two registered descriptors the token of the other.
type swapsTokens struct{ core.Poller }

func (p swapsTokens) Wait(events []core.Event, timeout time.Duration) (int, error) {
	n, err := p.Poller.Wait(events, timeout)
	for i, e := range events[:n] {
		if e.Token < 2 {
			events[i].Token ^= 1
		}
	}
	return n, err
}

// omitsHangup reports data, but not the end of a stream.
type omitsHangup struct {
	core.Poller
	fds sync.Map // by token
}

func (p *omitsHangup) Register(fd int, t core.Token) error {
	p.fds.Store(t, fd)
	return p.Poller.Register(fd, t)
}

func (p *omitsHangup) Wait(events []core.Event, timeout time.Duration) (int, error) {
	n, err := p.Poller.Wait(events, timeout)
	return len(slices.DeleteFunc(events[:n], func(e core.Event) bool {
		fd, _ := p.fds.Load(e.Token)
		n, err := sock.Peek(fd.(int), make([]byte, 1))
		return n == 0 && err == nil
	})), err
}

type neverBlocks struct{ core.Poller }

func (p neverBlocks) Wait(events []core.Event, _ time.Duration) (int, error) {
	return p.Poller.Wait(events, 0)
}

type ignoresDeregister struct{ core.Poller }

func (ignoresDeregister) Deregister(int) error { return nil }

type leaks struct{ core.Poller }

func (leaks) Close() error { return nil }

var broken = map[string]struct {
	wrap  func(core.Poller) core.Poller
	rule  string
	words string
}{
	"drops a Notify":     {func(p core.Poller) core.Poller { return &dropsNotify{Poller: p} }, "8", "Notify"},
	"swaps tokens":       {func(p core.Poller) core.Poller { return swapsTokens{p} }, "1", "token of its own descriptor"},
	"omits hang-up":      {func(p core.Poller) core.Poller { return &omitsHangup{Poller: p} }, "3", "never see EOF"},
	"never blocks":       {func(p core.Poller) core.Poller { return neverBlocks{p} }, "6", "It must block"},
	"ignores Deregister": {func(p core.Poller) core.Poller { return ignoresDeregister{p} }, "5", "after Deregister"},
	"leaks":              {func(p core.Poller) core.Poller { return leaks{p} }, "10", "goroutines are left"},
}

// Each broken poller goes through Run in a child process, which must fail.
func TestBrokenPollersFail(t *testing.T) {
	const env = "POLLERTEST_BROKEN"
	if name := os.Getenv(env); name != "" {
		patience = 500 * time.Millisecond
		Run(t, func() (core.Poller, error) {
			p, err := pollerkit.NewPoll()
			return broken[name].wrap(p), err
		})
		return
	}
	for name, b := range broken {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			child := exec.Command(os.Args[0], "-test.timeout=1m", "-test.failfast",
				"-test.run=^TestBrokenPollersFail$/^rule_"+b.rule+"_")
			child.Env = append(os.Environ(), env+"="+name)
			out, err := child.CombinedOutput()
			var exit *exec.ExitError
			require.ErrorAs(t, err, &exit, "%s", out)
			assert.Regexp(t, `Poller rule `+b.rule+` \(.*`+b.words, string(out))
		})
	}
}
