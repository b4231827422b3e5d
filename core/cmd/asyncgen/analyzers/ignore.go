package analyzers

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

const ignoreDirective = "//rousevet:ignore"

// ignored reports whether a comment silences this analyzer at pos.
func (p *pass) ignored(pos token.Pos) bool {
	file := p.fileOf(pos)
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && contains(fn, pos) && fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, p.silences) {
			return true
		}
	}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if !p.silences(c) {
				continue
			}
			if below := p.line(pos) - p.line(c.Pos()); below == 0 || below == 1 && !p.followsCode(file, c) {
				return true
			}
		}
	}
	return false
}

func (p *pass) silences(c *ast.Comment) bool {
	words := strings.Fields(c.Text)
	return len(words) > 1 && words[0] == ignoreDirective && words[1] == p.Analyzer.Name
}

func (p *pass) followsCode(file *ast.File, c *ast.Comment) bool {
	line := p.line(c.Pos())
	for n := range ast.Preorder(file) {
		if n.Pos() < c.Pos() && (p.line(n.Pos()) == line || p.line(n.End()) == line) {
			return true
		}
	}
	return false
}

func contains(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }
