package netio

import (
	"testing"
	"time"
)

// SetStallLimit shortens the wait for a stalled peer, until the test ends.
func SetStallLimit(t *testing.T, d time.Duration) {
	old := stallLimit
	stallLimit = d
	t.Cleanup(func() { stallLimit = old })
}
