// Package golangci makes the analyzers a module plugin of golangci-lint, as the
// linter "rousevet".
package golangci

import (
	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/analyzers"
)

// golangci-lint finds a plugin only by a blank import.
func init() {
	register.Plugin("rousevet", func(any) (register.LinterPlugin, error) { return plugin{}, nil })
}

type plugin struct{}

func (plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) { return analyzers.All(), nil }

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
