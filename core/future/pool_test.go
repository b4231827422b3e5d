package future

import (
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
)

func TestAnExecutorsPoolGoesWithIt(t *testing.T) {
	ex := core.NewExecutor()
	pool := weak.Make(poolOf(ex))
	runtime.GC()
	assert.Same(t, pool.Value(), poolOf(ex))
	require.NoError(t, ex.Close())
	assert.Eventually(t, func() bool {
		runtime.GC()
		return pool.Value() == nil
	}, 20*time.Second, time.Millisecond)
}
