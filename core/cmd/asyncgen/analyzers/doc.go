// Package analyzers finds mistakes in code that uses rouse: those that compile,
// and then hang a worker or corrupt data.
//
// Asyncgen runs the analyzers on every package that it is given. Command rousevet
// runs them under go vet, and package golangci under golangci-lint.
//
// A comment at the end of a line, or on its own just above it, silences one
// analyzer there. In a function's doc comment it covers the function.
//
//	//rousevet:ignore blocking the channel has room for every worker
package analyzers

import "golang.org/x/tools/go/analysis"

// All returns every analyzer of this package.
func All() []*analysis.Analyzer {
	return []*analysis.Analyzer{Blocking, Borrowed, ContextEscape, DeferRelease, HeldLock, Stale, Unawaited}
}
