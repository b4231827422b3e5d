package analyzers

import (
	"go/ast"
	"path/filepath"
	"slices"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/internal/stamp"
)

// Stale reports a source that has changed since asyncgen compiled it.
var Stale = newAnalyzer("stale", `report asyncgen output that is older than its source

The package still builds, and runs the old code.`, findStaleOutput)

func findStaleOutput(p *pass) {
	for _, output := range p.Files {
		if !isOutput(output) {
			continue
		}
		for _, group := range output.Comments {
			for _, c := range group.List {
				if name, ok := stamp.Source(c.Text); ok {
					p.checkStamp(output, c.Text, name)
				}
			}
		}
	}
}

func (p *pass) checkStamp(output *ast.File, recorded, name string) {
	path := func(file *ast.File) string { return p.Fset.File(file.FileStart).Name() }
	i := slices.IndexFunc(p.Files, func(file *ast.File) bool { return filepath.Base(path(file)) == name })
	if i < 0 {
		p.Reportf(output.Package, "this file was generated from %s, which is gone; run go generate", name)
		return
	}
	source := p.Files[i]
	if text, err := p.ReadFile(path(source)); err != nil {
		p.Reportf(source.Package, "%v", err)
	} else if stamp.Of(name, text) != recorded {
		p.Reportf(source.Package, "this file has changed since %s was generated from it; run go generate", filepath.Base(path(output)))
	}
}
