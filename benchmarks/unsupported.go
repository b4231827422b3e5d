//go:build !linux

package main

import "log"

func main() {
	log.SetFlags(0)
	log.Fatal("the comparison needs Linux, for epoll and CPU affinity; `go test -bench . ./micro` runs here too")
}
