package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A printer turns code into the text of one output file.
type printer struct {
	pkg     *pkg
	src     *source
	buf     []byte
	imports map[string]string // the names of the packages used so far, by path

	coroutines bool // the file is the one for coroutineTag

	machines []*machine
	*machine                      // the one being printed
	copies   map[*variable]string // what closures capture in place of a variable's home
}

func (p *printer) printf(template string, pieces ...piece) { form(template, pieces...).print(p) }

func (c code) print(p *printer) {
	for _, part := range c {
		part.print(p)
	}
}

func (t text) print(p *printer)   { p.buf = append(p.buf, t...) }
func (l *label) print(p *printer) { p.printf("goto $", text(l.name)) }

func (l line) print(p *printer) {
	name, n := p.src.outputPath(), 1 // tidyLines knows the number
	if pos := token.Pos(l); pos.IsValid() {
		name, n = p.src.path, p.pkg.fset.PositionFor(pos, false).Line
	}
	if p.buf = bytes.TrimRight(p.buf, " \t"); !bytes.HasSuffix(p.buf, []byte("\n")) {
		p.buf = append(p.buf, '\n')
	}
	p.buf = fmt.Appendf(p.buf, "//line %s:%d\n", filepath.Base(name), n)
}

func (l midLine) print(p *printer) {
	p.buf = fmt.Appendf(p.buf, "/*line %s:%d*/", filepath.Base(p.src.path), p.pkg.fset.PositionFor(token.Pos(l), false).Line)
}

func (i imported) print(p *printer) {
	if i.path == p.pkg.types.Path() { // package core itself: the selector's dot is dropped next
		p.buf = append(p.buf, ownPackage...)
		return
	}
	if p.imports[i.path] == "" {
		p.imports[i.path] = p.importName(i)
	}
	text(p.imports[i.path]).print(p)
}

const ownPackage = "\x00" // cannot occur in Go source

// importName is the source file's name for a package, or else one that neither it nor lowering uses.
func (p *printer) importName(i imported) string {
	for _, spec := range p.src.file.Imports {
		if name := p.pkg.info.PkgNameOf(spec); name.Imported().Path() == i.path && name.Name() != "_" && name.Name() != "." {
			return name.Name()
		}
	}
	used := map[string]bool{}
	for n := range ast.Preorder(p.src.file) {
		if id, ok := n.(*ast.Ident); ok {
			used[id.Name] = true
		}
	}
	for _, name := range p.imports {
		used[name] = true
	}
	name := i.name
	for used[name] || p.pkg.types.Scope().Lookup(name) != nil || p.mayDeclare(name) {
		name += "pkg"
	}
	return name
}

// mayDeclare reports whether a local could get this name, which is not settled
// until its block is printed. Fresh names differ only in a number.
func (p *printer) mayDeclare(name string) bool {
	like := func(local string) bool {
		return strings.TrimRight(local, "0123456789") == strings.TrimRight(name, "0123456789")
	}
	return slices.ContainsFunc(p.machines, func(m *machine) bool {
		return slices.ContainsFunc([]text{m.self, m.cx, m.value, m.err, m.waiting}, func(t text) bool { return string(t) == name }) ||
			slices.ContainsFunc(m.vars, func(v *variable) bool { return !v.pinned && like(v.name) })
	})
}

// holder is the local or field that is a variable's home.
func (p *printer) holder(v *variable) code {
	return code{when(v.home == inField, form("$.", p.self)), text(v.name)}
}

// content is the value of a variable's home: its box, if it has one.
func (p *printer) content(v *variable) code {
	if v.home == inField && p.spell(v.typ).local {
		return form("$.(*$)", p.holder(v), p.typeOf(v))
	}
	return p.holder(v)
}

func (v *variable) print(p *printer) {
	switch {
	case !v.boxed:
		p.holder(v).print(p)
	case p.spell(v.typ).local: // lowering takes these for plain names, and may put an index after one
		p.printf("(*$)", p.content(v))
	default:
		p.printf(" *$", p.content(v)) // without the space, a/v would open a comment
	}
}

func (o operand) print(p *printer) {
	if o.boxed {
		p.printf("($)", o.variable)
	} else {
		o.variable.print(p)
	}
}

func (a address) print(p *printer) {
	if a.boxed {
		p.printf(" $", p.content(a.variable))
	} else {
		p.printf("&$", a.variable)
	}
}

func (c captured) print(p *printer) {
	switch {
	case c.home == inBlock:
		text(c.name).print(p)
	case c.boxed:
		p.printf("(*$)", text(p.copies[c.variable]))
	default:
		text(p.copies[c.variable]).print(p)
	}
}

// file returns what has been printed as a formatted Go file.
func (p *printer) file() ([]byte, error) {
	var b bytes.Buffer
	fmt.Fprintln(&b, header)
	if !p.coroutines {
		fmt.Fprintln(&b, p.src.stamp())
	}
	fmt.Fprintf(&b, "\n//go:build %s\n\n", p.src.outputConstraint(p.coroutines))
	fmt.Fprintf(&b, "package %s\n\nimport (\n", p.src.file.Name)
	for _, standard := range []bool{true, false} {
		for _, importPath := range slices.Sorted(maps.Keys(p.imports)) {
			if root, _, _ := strings.Cut(importPath, "/"); strings.Contains(root, ".") == standard {
				continue
			}
			if name := p.imports[importPath]; name != path.Base(importPath) || !standard && p.renames(importPath) {
				b.WriteString(name)
			}
			fmt.Fprintf(&b, " %q\n", importPath)
		}
		b.WriteString("\n")
	}
	b.WriteString(")\n")
	b.Write(bytes.ReplaceAll(p.buf, []byte(ownPackage+"."), nil))
	formatted, err := format.Source(b.Bytes())
	if err != nil {
		return nil, err
	}
	return format.Source(tidyLines(formatted, filepath.Base(p.src.outputPath())))
}

func (p *printer) renames(importPath string) bool {
	dep, err := p.pkg.Import(importPath)
	return err != nil || dep.Name() != p.imports[importPath]
}

// tidyLines removes the //line directives that say what is so anyway, and
// numbers those that lead back to the output file, whose name is self.
func tidyLines(src []byte, self string) []byte {
	directives := map[int]bool{} // by offset, so that no raw string is taken for one
	file := token.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, src, nil, scanner.ScanComments)
	for pos, tok, lit := s.Scan(); tok != token.EOF; pos, tok, lit = s.Scan() {
		directives[file.Offset(pos)] = tok == token.COMMENT && strings.HasPrefix(lit, "//line ")
	}
	var out []byte
	name, implied, actual, offset := self, 1, 1, 0 // of the next line
	for l := range bytes.Lines(src) {
		isDirective := directives[offset]
		offset += len(l)
		if colon := bytes.LastIndexByte(l, ':'); isDirective && colon > 0 {
			to := string(l[len("//line "):colon])
			n, _ := strconv.Atoi(string(bytes.TrimSpace(l[colon+1:])))
			if to == name && (n == implied || to == self) {
				continue
			}
			if to == self {
				n = actual + 1
			}
			l, name, implied = fmt.Appendf(nil, "//line %s:%d\n", to, n), to, n-1
		}
		out = append(out, l...)
		implied++
		actual++
	}
	return out
}
