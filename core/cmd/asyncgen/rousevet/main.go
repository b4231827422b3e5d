// Rousevet reports mistakes in code that uses rouse. It runs alone, or under go vet:
//
//	go tool rousevet ./...
//	go vet -vettool="$(go tool -n rousevet)" ./...
//
// "rousevet help" lists the analyzers.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/analyzers"
)

func main() { multichecker.Main(analyzers.All()...) }
