package streamtest_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/streamtest"
)

// The failures happen in a child process, which has this variable set.
const childVariable = "STREAMTEST_FAIL"

func TestFailingSeedSaysHowToReplay(t *testing.T) {
	never := future.Never[core.Void]()
	for _, c := range []struct {
		name, message string
		fail          func(t *testing.T, co *core.Co) error
	}{
		{"error", "unexpected EOF", func(*testing.T, *core.Co) error { return io.ErrUnexpectedEOF }},
		{"t's Fatal (a+b)", "wrong reply", func(t *testing.T, _ *core.Co) error { t.Fatal("wrong reply"); return nil }},
		{"panic", "task panicked: oops", func(*testing.T, *core.Co) error { panic("oops") }},
		{"hang", "future.Never", func(_ *testing.T, co *core.Co) error { return core.Do(co, never) }},
		{"task left", "still waiting", func(_ *testing.T, co *core.Co) error { core.Spawn(co.Context(), never); return nil }},
		{"goroutine left", "deadlock", func(*testing.T, *core.Co) error { go func() { select {} }(); return nil }},
	} {
		t.Run(c.name, func(t *testing.T) {
			if os.Getenv(childVariable) == c.name {
				streamtest.Run(t, 40, func(t *testing.T, co *core.Co, seed uint64) error {
					if t.Log("trying a seed"); seed < 3 {
						return nil
					}
					return c.fail(t, co)
				})
			}
			if os.Getenv(childVariable) != "" {
				return
			}
			failingRun := func(pattern string) string {
				child := exec.Command(os.Args[0], "-test.v", "-test.run", pattern)
				child.Env = append(os.Environ(), childVariable+"="+c.name)
				out, err := child.CombinedOutput()
				require.Error(t, err)
				assert.Contains(t, string(out), c.message)
				return string(out)
			}
			out := failingRun("TestFailingSeed")
			assert.Equal(t, 4, strings.Count(out, "trying a seed"))
			replay := regexp.MustCompile(`replay with: go test -run '([^']*seed=3\$)'\n`).FindStringSubmatch(out)
			require.NotNil(t, replay, out)
			assert.Equal(t, 1, strings.Count(failingRun(replay[1]), "trying a seed"))
		})
	}
}
