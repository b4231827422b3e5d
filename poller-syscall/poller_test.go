//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd || windows

package syscallpoller_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/pollertest"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

func newThreaded() (core.Poller, error) {
	p, err := syscallpoller.New()
	if err != nil {
		return nil, err
	}
	return pollerkit.Threaded(p), nil
}

func TestConformance(t *testing.T) { pollertest.Run(t, syscallpoller.New) }

func TestThreadedConformance(t *testing.T) { pollertest.Run(t, newThreaded) }

// So a program that uses this poller, or tests one, compiles in nothing of gnet,
// netpoll or a test library.
func TestDependsOnlyOnCoreAndXSys(t *testing.T) {
	const rouse = "github.com/rouse-rt/rouse/"
	out, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}",
		".", rouse+"core/pollertest").Output()
	require.NoError(t, err)
	modules := strings.Fields(string(out))
	require.NotEmpty(t, modules)
	assert.Subset(t, []string{rouse + "core", rouse + "poller-syscall", "golang.org/x/sys"}, modules)
}

func TestSoak(t *testing.T) { pollertest.Soak(t, syscallpoller.New) }
