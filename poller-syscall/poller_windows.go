package syscallpoller

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pollerkit"
)

// New returns a poller on WSAPoll. Each wait takes time in proportion to the
// sockets that are waited for, so it suits development and small programs.
func New() (core.Poller, error) { return pollerkit.NewPoll() }
