package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const corePath = "github.com/rouse-rt/rouse/core"

// A program is the packages of one build configuration. It checks their types
// from source, with stubs in place of generated files, so missing or stale
// output is no obstacle, in a dependency either.
type program struct {
	fset   *token.FileSet
	roots  []*packages.Package
	files  map[string]*source
	pkgs   map[*packages.Package]*pkg
	marked map[token.Pos]*ast.FuncDecl // by the position of the name
}

// A pkg is a package whose types are checked.
type pkg struct {
	*program
	meta     *packages.Package
	types    *types.Package
	info     *types.Info // nil for a dependency
	problems problems
}

// load lists the packages that match patterns, each before its test variants.
func load(opts options, patterns []string) (*program, []*packages.Package, error) {
	cfg := &packages.Config{
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps |
			packages.NeedModule | packages.NeedTypesSizes | packages.NeedForTest,
		Dir:   opts.dir,
		Env:   append(os.Environ(), opts.env...),
		Tests: true,
	}
	if opts.tags != "" {
		cfg.BuildFlags = []string{"-tags=" + opts.tags}
	}
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		if strings.HasSuffix(pattern, ".go") { // as in asyncgen $GOFILE, which needs the rest of its package
			patterns[i] = "file=" + pattern
		}
	}
	roots, err := packages.Load(cfg, patterns...)
	if err != nil {
		return nil, nil, err
	}
	roots = slices.DeleteFunc(roots, func(p *packages.Package) bool {
		return p.Name == "main" && strings.HasSuffix(p.ID, ".test")
	})
	if len(roots) == 0 {
		return nil, nil, fmt.Errorf("no packages match %q", patterns)
	}
	for _, p := range roots {
		if len(p.GoFiles)+len(p.IgnoredFiles) == 0 && len(p.Errors) > 0 {
			return nil, nil, errors.New(p.Errors[0].Msg)
		}
	}
	slices.SortStableFunc(roots, func(a, b *packages.Package) int { return strings.Compare(a.ForTest, b.ForTest) })
	return &program{
		fset:   token.NewFileSet(),
		roots:  roots,
		files:  map[string]*source{},
		pkgs:   map[*packages.Package]*pkg{},
		marked: map[token.Pos]*ast.FuncDecl{},
	}, roots, nil
}

// sources returns the files of a package that asyncgen did not write.
func (prog *program) sources(meta *packages.Package) (list []*source) {
	for _, path := range meta.GoFiles {
		src := prog.files[path]
		if src == nil {
			src = readSource(prog.fset, path)
			prog.files[path] = src
			for _, decl := range src.marked {
				prog.marked[decl.Name.Pos()] = decl
			}
		}
		if !isOutput(path, src.text) {
			list = append(list, src)
		}
	}
	return list
}

func (prog *program) check(meta *packages.Package) *pkg {
	if p := prog.pkgs[meta]; p != nil {
		return p
	}
	p := &pkg{program: prog, meta: meta}
	prog.pkgs[meta] = p
	if slices.Contains(prog.roots, meta) {
		p.info = &types.Info{
			Types:        map[ast.Expr]types.TypeAndValue{},
			Defs:         map[*ast.Ident]types.Object{},
			Uses:         map[*ast.Ident]types.Object{},
			Implicits:    map[ast.Node]types.Object{},
			Instances:    map[*ast.Ident]types.Instance{},
			Selections:   map[*ast.SelectorExpr]*types.Selection{},
			FileVersions: map[*ast.File]string{},
		}
	}
	p.types, p.problems = p.typeCheck(p.info, nil)
	return p
}

// verify checks the types of generated files, so that output that would not
// build is never written.
func (p *pkg) verify(generated map[*source][]byte) problems {
	_, found := p.typeCheck(new(types.Info), generated)
	for i := range found {
		found[i].text = "asyncgen cannot compile this (" + found[i].text + "); move it to an unmarked function, or use core.Async"
	}
	return found
}

// typeCheck skips function bodies if info is nil.
func (p *pkg) typeCheck(info *types.Info, generated map[*source][]byte) (_ *types.Package, found problems) {
	var files, outputs []*ast.File
	stubs := map[*token.File]bool{}
	for _, src := range p.sources(p.meta) {
		if list, ok := errors.AsType[scanner.ErrorList](src.err); ok {
			found.add(list[0].Pos, "%s", list[0].Msg)
		} else if src.err != nil {
			found.add(token.Position{Filename: src.path}, "%v", src.err)
			continue
		}
		files = append(files, src.file)
		if text := generated[src]; text != nil {
			outputs = append(outputs, parseSource(p.fset, src.outputPath(), text).file)
		} else if len(src.marked) > 0 && src.err == nil {
			stub := parseSource(p.fset, src.outputPath(), stubFile(src)).file
			stubs[p.fset.File(stub.FileStart)] = true
			outputs = append(outputs, stub)
		}
	}
	parsed := len(found) == 0
	cfg := types.Config{
		Importer:         p,
		Sizes:            p.meta.TypesSizes,
		IgnoreFuncBodies: info == nil,
		FakeImportC:      true,
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok && parsed && !stubs[p.fset.File(e.Pos)] && e.Msg[0] != '\t' {
				found.add(p.fset.Position(e.Pos), "%s", e.Msg)
			}
		},
	}
	if mod := p.meta.Module; mod != nil && mod.GoVersion != "" {
		cfg.GoVersion = "go" + mod.GoVersion
	}
	checked, _ := cfg.Check(p.meta.PkgPath, p.fset, append(files, outputs...), info) // Error saw them all
	return checked, found
}

// Import implements types.Importer. Generated code may import what its source
// reaches only indirectly.
func (p *pkg) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	meta := p.meta.Imports[path]
	if meta == nil {
		for dep := range packages.Postorder([]*packages.Package{p.meta}) {
			if dep.PkgPath == path && dep != p.meta {
				meta = dep
			}
		}
	}
	switch {
	case meta == nil:
		return nil, errors.New("not found, or part of an import cycle")
	case len(meta.GoFiles) == 0 && len(meta.Errors) > 0:
		return nil, errors.New(meta.Errors[0].Msg)
	}
	return p.check(meta).types, nil
}
