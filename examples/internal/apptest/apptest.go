// Package apptest runs an example as its users do: as a process of its own.
package apptest

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/pollers"
)

const asMain = "ROUSE_EXAMPLE_AS_MAIN"

// Main is an example's TestMain. It lets the test binary stand in for the
// example, so that the race detector watches the server too.
func Main(m *testing.M, main func()) {
	if os.Getenv(asMain) == "" {
		os.Exit(m.Run())
	}
	main()
}

// Command returns the example's command line, not yet started.
func Command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asMain+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// Start runs the example on a free port. When the test ends, it is sent SIGTERM
// if it is still running, and must exit with status 0.
func Start(t *testing.T, args ...string) *child.Server {
	t.Helper()
	cmd := Command(t, append([]string{"-addr", "127.0.0.1:0"}, args...)...)
	cmd.Cancel = nil // Stop ends it
	s, err := child.Start(cmd)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Stop(20*time.Second)) })
	return s
}

// EachPoller runs test against the example on each poller, side by side.
func EachPoller(t *testing.T, test func(t *testing.T, s *child.Server), args ...string) {
	for _, p := range pollers.All {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			test(t, Start(t, append([]string{"-poller", p.Name}, args...)...))
		})
	}
}
