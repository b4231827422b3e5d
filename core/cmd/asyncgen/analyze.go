package main

import (
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/analyzers"
)

// analyze adds what the analyzers find in p to found. They are given the types
// that asyncgen has checked, so they work before any output exists.
func (p *pkg) analyze(found *problems) error {
	unit := *p.meta
	unit.Fset, unit.Types, unit.TypesInfo = p.fset, p.types, p.info
	for _, src := range p.sources(p.meta) {
		if src.err == nil {
			unit.Syntax = append(unit.Syntax, src.file)
		}
	}
	graph, err := checker.Analyze(analyzers.All(), []*packages.Package{&unit}, nil)
	if err != nil {
		return err
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			return action.Err
		}
		for _, d := range action.Diagnostics {
			found.add(p.fset.Position(d.Pos), "%s (%s)", d.Message, action.Analyzer.Name)
		}
	}
	return nil
}
