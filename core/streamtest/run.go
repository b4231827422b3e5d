package streamtest

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// timeLimit is in virtual time. It turns a hang into a failure of one seed, where
// synctest would end the whole process.
const timeLimit = 24 * time.Hour

// Run calls test for each seed from 0 to seeds-1, in a subtest named seed=N. Each
// call is a task on a new executor, in a synctest bubble, and the executor logs to
// the subtest.
//
// A seed fails as any test does, or by returning an error, or if any task is still
// waiting after 24 hours of virtual time. Run then prints the command that replays
// it, and stops the test. A seed replays exactly unless the test has another source
// of chance, such as goroutines or the order of a map.
func Run(t *testing.T, seeds int, test func(t *testing.T, co *core.Co, seed uint64) error) {
	t.Helper()
	if seeds <= 0 {
		t.Fatalf("streamtest: Run was given %d seeds", seeds)
	}
	for seed := range uint64(seeds) {
		passed := t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			returned := false // a failure ends this goroutine, by Goexit or by a panic
			defer func() {
				if !returned {
					t.Logf("replay with: go test -run '%s'", pattern(t.Name()))
				}
			}()
			synctest.Test(t, func(t *testing.T) {
				runTask(t, core.AsyncVoid(func(co *core.Co) error { return test(t, co, seed) }))
			})
			returned = true
		})
		if !passed {
			t.FailNow()
		}
	}
}

func runTask(t *testing.T, task core.Future[core.Void]) {
	ex := core.NewExecutor(core.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))))
	defer ex.Close()
	limit := time.AfterFunc(timeLimit, func() {
		defer ex.Close()
		t.Errorf("tasks are still waiting after %v:\n%v", timeLimit, core.DumpTasks(ex))
	})
	_, err := core.BlockOn(ex, task)
	if inTime := limit.Stop(); inTime && err != nil && !t.Failed() {
		t.Error(err)
	}
}

// pattern returns the -run flag for just that test, to stand in single quotes.
func pattern(name string) string {
	return "^" + strings.NewReplacer("/", "$/^", "'", `\x27`).Replace(regexp.QuoteMeta(name)) + "$"
}
