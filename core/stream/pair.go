package stream

import "github.com/rouse-rt/rouse/core/internal/memconn"

// Pair returns the two ends of a connection in memory, which holds 64 KB each
// way. It needs no poller, so it works inside testing/synctest. The ends are safe
// from any goroutine, and may be on different executors. Package streamtest has a
// pair with faults.
func Pair() (a, b Conn) { return memconn.Pair() }
