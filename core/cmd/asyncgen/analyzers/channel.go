package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
)

// hasRoom reports whether a send on ch is taken not to block. That is so if the
// channel's variable is given a buffer, and the send is in no loop that the make is
// outside of: the usual way to hand over a result.
func (p *pass) hasRoom(ch ast.Expr, stack []ast.Node) bool {
	made := p.madeWithBuffer(ch)
	return made != nil && !slices.ContainsFunc(stack, func(n ast.Node) bool {
		return isLoop(n) && !contains(n, made.Pos())
	})
}

// madeWithBuffer returns a make with a capacity that the package assigns to the
// variable or field ch. It returns nil if there is none, or also one without.
func (p *pass) madeWithBuffer(ch ast.Expr) (made *ast.CallExpr) {
	v := p.variable(ch)
	if v == nil {
		return nil
	}
	for n := range p.nodes() {
		lhs, rhs := assignments(n)
		if field, ok := n.(*ast.KeyValueExpr); ok {
			lhs, rhs = []ast.Expr{field.Key}, []ast.Expr{field.Value}
		}
		for i, e := range rhs {
			if call, ok := e.(*ast.CallExpr); ok && p.builtin(call) == "make" && i < len(lhs) && p.variable(lhs[i]) == v {
				if len(call.Args) < 2 || types.ExprString(call.Args[1]) == "0" {
					return nil
				}
				made = call
			}
		}
	}
	return made
}

func isLoop(n ast.Node) bool {
	switch n.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}
