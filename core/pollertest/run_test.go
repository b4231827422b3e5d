package pollertest_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollerkit"
	"github.com/rouse-rt/rouse/core/pollertest"
)

func TestPoll(t *testing.T) { pollertest.Run(t, pollerkit.NewPoll) }
