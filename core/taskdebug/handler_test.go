package taskdebug_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/taskdebug"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// start runs an executor until the test ends.
func start(t *testing.T, options ...core.Option) *core.Executor {
	ex, started := core.NewExecutor(options...), make(chan core.Void)
	go core.BlockOn(ex, core.AsyncVoid(func(co *core.Co) error { //nolint:errcheck // Close ends it
		core.Spawn(co.Context(), core.Sleep(24*time.Hour))
		close(started)
		return nil
	}))
	<-started
	t.Cleanup(func() { assert.NoError(t, ex.Close()) })
	return ex
}

func get(t *testing.T, h http.Handler) string {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), "GET", "/debug/tasks", nil))
	require.Equal(t, http.StatusOK, w.Code)
	assert.Equal(t, "text/plain; charset=utf-8", w.Header().Get("Content-Type"))
	t.Log("\n", w.Body)
	return w.Body.String()
}

// place returns the file and line of a statement among the mistakes.
func place(t *testing.T, statement string) string {
	const file = "mistakes_test.go"
	source, err := os.ReadFile(file)
	require.NoError(t, err)
	i := slices.IndexFunc(strings.Split(string(source), "\n"), func(line string) bool { return strings.Contains(line, "\t"+statement) })
	require.NotEqual(t, -1, i)
	return fmt.Sprintf("%s:%d", file, i+1)
}

type task = core.Future[core.Void]

// inBothStyles checks that a function looks the same as a machine and as a coroutine.
func inBothStyles(t *testing.T, test func(t *testing.T, pick func(machine task, body func(*core.Co) error) task)) {
	t.Run("machine", func(t *testing.T) {
		test(t, func(machine task, _ func(*core.Co) error) task { return machine })
	})
	t.Run("coroutine", func(t *testing.T) {
		test(t, func(_ task, body func(*core.Co) error) task { return core.AsyncVoid(body) })
	})
}

// unindented drops the nesting, which a coroutine's extra closure deepens.
func unindented(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestForgottenWakeIsFound(t *testing.T) {
	inBothStyles(t, func(t *testing.T, pick func(task, func(*core.Co) error) task) {
		synctest.Test(t, func(t *testing.T) {
			ex, m := start(t), new(mailbox)
			core.Spawn(ex, pick(readMailFuture(m), func(co *core.Co) error { return readMail(co, m) }))
			time.Sleep(3 * time.Minute)

			first := strings.Split(get(t, taskdebug.Handler(ex)), "\n\n")[1]
			assert.Contains(t, first, "1 task forgotten for 3m0s: ")
			assert.Contains(t, unindented(first), "taskdebug_test.readMail ("+place(t, "return core.Do(co, m)")+") *taskdebug_test.mailbox")
		})
	})
}

func TestLockNeverReleasedIsFound(t *testing.T) {
	inBothStyles(t, func(t *testing.T, pick func(task, func(*core.Co) error) task) {
		synctest.Test(t, func(t *testing.T) {
			executors, a := []*core.Executor{start(t), start(t)}, &account{balance: 10}
			for i, name := range []string{"ada", "bob", "cy", "di"} {
				core.Spawn(executors[i%2], pick(customerFuture(name, a, 50), func(co *core.Co) error { return customer(co, name, a, 50) }))
				time.Sleep(time.Minute)
			}

			first := strings.Split(get(t, taskdebug.Handler(executors...)), "\n\n")[1]
			assert.Contains(t, first, "3 tasks waiting for 1m0s to 3m0s\n")
			assert.Contains(t, unindented(first), "taskdebug_test.customer ("+place(t, "_, err := a.withdraw")+") "+
				"taskdebug_test.(*account).withdraw ("+place(t, "if err := core.Do(co, a.mu.Lock())")+") a lock "+
				`labels: "bob" (3m0s), "cy" (2m0s), "di" (1m0s)`)
		})
	})
}

// lines passes on what is logged.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func TestBlockingCallIsFound(t *testing.T) {
	inBothStyles(t, func(t *testing.T, pick func(task, func(*core.Co) error) task) {
		synctest.Test(t, func(t *testing.T) {
			log := make(lines, 1)
			sound, blocked := start(t), start(t, core.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
			core.Spawn(sound, future.Never[int]())
			core.Spawn(blocked, pick(logInFuture(), logIn))

			logged := <-log
			t.Log(logged)
			dump := get(t, taskdebug.Handler(sound, blocked))
			assert.Contains(t, logged, "a task is blocking its executor")
			assert.Contains(t, dump, "executor 1 is missing: rouse: executor has not answered")
			for _, text := range []string{logged, dump} {
				assert.Contains(t, text, "time.Sleep")
				assert.Contains(t, text, "taskdebug_test.lookUp")
				assert.Contains(t, text, place(t, "lookUp()"))
			}
			assert.Contains(t, dump, "nothing: future.Never", "the other executor's tasks")

			time.Sleep(time.Second)
			assert.NotContains(t, get(t, taskdebug.Handler(blocked)), "missing")
		})
	})
}
