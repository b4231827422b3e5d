//go:build unix && !race

package micro

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAllocNoneForAnEchoRoundTrip(t *testing.T) {
	for _, s := range echoStyles {
		assert.Zero(t, testing.AllocsPerRun(1000, roundTrip(t, s.serve)), s.name)
	}
}
