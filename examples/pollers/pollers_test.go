package pollers_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollertest"
	"github.com/rouse-rt/rouse/examples/pollers"
)

func TestEveryListedPollerConforms(t *testing.T) {
	for _, p := range pollers.All {
		t.Run(p.Name, func(t *testing.T) { pollertest.Run(t, p.New) })
	}
}
