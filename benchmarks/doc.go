// Benchmarks compares rouse, on each poller and in each style, with other Go
// network libraries and with a bare epoll loop. README.md gives the method.
//
// Run it from its own folder:
//
//	go run . -workloads echo -conns 1000 -sizes 512
package main
