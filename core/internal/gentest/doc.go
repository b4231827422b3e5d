// Package gentest checks that the output of asyncgen behaves as its source does
// when run as a coroutine. The tests are here, not beside asyncgen, because
// that module does not depend on core.
package gentest

//go:generate go run github.com/rouse-rt/rouse/core/cmd/asyncgen ./...
