package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// A place is a variable, or a field that is reached from one. The zero value
// stands for any other expression.
type place struct {
	root   *types.Var
	fields string // as in ".a.b"; embedded fields are left out, as source may do
}

func (p *pass) placeOf(e ast.Expr) place {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := p.TypesInfo.ObjectOf(e).(*types.Var)
		return place{root: v}
	case *ast.StarExpr:
		return p.placeOf(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return p.placeOf(e.X)
		}
	case *ast.SelectorExpr:
		switch v, ok := p.TypesInfo.Uses[e.Sel].(*types.Var); {
		case !ok:
		case !v.IsField():
			return place{root: v}
		case v.Embedded():
			return p.placeOf(e.X)
		default:
			return p.placeOf(e.X).field("." + v.Name())
		}
	}
	return place{}
}

func (pl place) valid() bool { return pl.root != nil }

func (pl place) field(fields string) place {
	if !pl.valid() {
		return place{}
	}
	return place{pl.root, pl.fields + fields}
}

// within reports whether pl is outer, or a field of it at any depth.
func (pl place) within(outer place) bool {
	return pl.valid() && pl.root == outer.root && strings.HasPrefix(pl.fields+".", outer.fields+".")
}

func (pl place) String() string { return pl.root.Name() + pl.fields }

// variable returns the variable or field that e names, or nil.
func (p *pass) variable(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return p.variable(e.Sel)
	case *ast.Ident:
		if v, ok := p.TypesInfo.ObjectOf(e).(*types.Var); ok {
			return v.Origin()
		}
	}
	return nil
}
