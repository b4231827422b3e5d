//go:build !race

package bufpool

// Poison does nothing without the race detector.
func Poison([]byte) {}
