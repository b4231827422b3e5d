package pollertest

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// warmUp lets Go and the poller's library set up what they keep for the life of
// the process, so that it is not taken for a leak.
func warmUp(t *testing.T, newPoller func() (core.Poller, error)) {
	t.Helper()
	p, err := newPoller()
	if err != nil {
		t.Fatalf("cannot make a poller: %v", err)
	}
	if err := p.Close(); err != nil {
		t.Fatalf("Poller rule 10 (Close): closing a new poller failed: %v", err)
	}
	time.Sleep(time.Millisecond) // the first timer starts Go's own poller
}

// checkLeaks fails the test if, after every clean-up that is added later, there
// are goroutines or descriptors that there are not now.
func checkLeaks(t *testing.T) {
	fds, stacks := descriptors(), goroutines()
	t.Cleanup(func() {
		if t.Failed() {
			return
		}
		var leakedFds []int
		var leakedStacks map[string]string
		if eventually(func() bool {
			leakedFds, leakedStacks = descriptorsSince(fds), goroutines()
			maps.DeleteFunc(leakedStacks, func(id, _ string) bool { return stacks[id] != "" })
			return len(leakedFds)+len(leakedStacks) == 0
		}) {
			return
		}
		t.Errorf("Poller rule 10 (Close): Close must close what the poller opened and stop its goroutines, "+
			"but descriptors %v and %d goroutines are left.\n%s",
			leakedFds, len(leakedStacks), strings.Join(slices.Collect(maps.Values(leakedStacks)), "\n\n"))
	})
}

func descriptorsSince(before []int) []int {
	return slices.DeleteFunc(descriptors(), func(fd int) bool { return slices.Contains(before, fd) })
}

// goroutines maps each goroutine's ID to its stack.
func goroutines() map[string]string {
	buf := make([]byte, 32<<10)
	n := runtime.Stack(buf, true)
	for ; n == len(buf); n = runtime.Stack(buf, true) {
		buf = make([]byte, 2*len(buf))
	}
	stacks := map[string]string{}
	for stack := range strings.SplitSeq(string(buf[:n]), "\n\n") {
		id, _, _ := strings.Cut(stack, " [")
		stacks[id] = stack
	}
	return stacks
}

// eventually reports whether ok comes true within patience.
func eventually(ok func() bool) bool {
	for end := time.Now().Add(patience); !ok(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

// settlesDown reports whether the process comes to use next to no CPU for a whole
// window. Earlier work may take a while to end, the collector's too; a spin never does.
func settlesDown(window time.Duration) bool {
	return eventually(func() bool {
		before := cpuTime()
		time.Sleep(window)
		return cpuTime()-before < window/25
	})
}
