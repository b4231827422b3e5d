//go:build soak

package pollertest_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/pollertest"
)

func TestSoak(t *testing.T) { pollertest.Soak(t, pollerkit.NewPoll) }
