// Package micro holds Go benchmarks of tasks and timers, in each style and
// beside goroutines. An operation is one spawn, yield, wake or timer, whatever
// the number of tasks. -tasks sets that number.
//
//	go test -bench . -cpu 1 ./micro
package micro
