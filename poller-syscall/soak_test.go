//go:build soak && (darwin || dragonfly || freebsd || linux || netbsd || openbsd || windows)

package syscallpoller_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollertest"
)

func TestThreadedSoak(t *testing.T) { pollertest.Soak(t, newThreaded) }
