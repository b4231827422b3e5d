//go:build unix

package future_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func ExampleSignal() {
	run(func(co *core.Co) error {
		stop := future.Signal(os.Interrupt, syscall.SIGTERM)
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			return err
		}
		sig, err := core.Await(co, stop)
		fmt.Println(sig)
		return err
	})
	// Output: terminated
}

func TestASignalIsCaughtOnlyWhileTheFutureLives(t *testing.T) {
	const key = "FUTURE_TEST_SIGNAL"
	if os.Getenv(key) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), key+"=1")
		out, err := child.CombinedOutput()
		assert.EqualError(t, err, "signal: terminated")
		assert.Equal(t, "caught terminated\n", string(out))
		return
	}
	terminate := func() { require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM)) }
	blockOn(t, func(co *core.Co) {
		core.Cancel(begin(t, co, future.Signal(syscall.SIGTERM)))
		f := begin(t, co, future.Signal(syscall.SIGTERM))
		terminate()
		sig, err := core.Await(co, f)
		require.NoError(t, err)
		fmt.Println("caught", sig)
		terminate()
		require.NoError(t, core.Do(co, core.Sleep(20*time.Second)))
	})
}
