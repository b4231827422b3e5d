package pollertest

import (
	"time"

	"golang.org/x/sys/windows"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// The checks that Unix adds need what a poller on Windows never meets: pipes, files,
// descriptor 0, signals, descriptors with chosen numbers, and inheritance by exec.
var (
	systemChecks     map[string][]check
	systemSituations []situation
)

// busyLimit allows for Wine, where each of the hundreds of socket calls in a busy
// task's poll is a round trip to another process.
const busyLimit = 50 * moment

func (f fixture) socketPair() (end, end) {
	f.t.Helper()
	a, b, err := sock.Pair()
	f.must(err, "making a pair of sockets")
	return f.own(a), f.own(b)
}

// closeOnExec has nothing to do: no socket of package sock's is inherited.
func closeOnExec(int) {}

// dupAs cannot choose a handle, but the one that was freed last is the likeliest.
func dupAs(fd, _ int) (int, error) { return sock.Dup(fd) }

func descriptors() []int { return sock.List() }

func cpuTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // fails only for a bad handle
	return time.Duration(user.Nanoseconds() + kernel.Nanoseconds() - 2*new(windows.Filetime).Nanoseconds())
}
