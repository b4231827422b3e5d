package user

import (
	"testing"

	"github.com/rouse-rt/rouse/core"
)

func TestSize(t *testing.T) {
	ex := core.NewExecutor()
	defer ex.Close()
	if n, err := core.BlockOn(ex, sizeFuture(new(buffer))); n != 2<<20 || err != nil {
		t.Fatal(n, err)
	}
}
