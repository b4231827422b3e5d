//go:build unix && soak

package pollertest_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/pollertest"
)

// Behind a tag because each wake of poll(2) goes through the kernel, which
// makes a million of them slow.
func TestSoak(t *testing.T) { pollertest.Soak(t, pollerkit.NewPoll) }
