package analyzers

import (
	"go/ast"
	"slices"
)

func (p *pass) isCo(e ast.Expr) bool { return pointsTo(p.TypesInfo.TypeOf(e), coType) }

// takesCo reports whether fn has a *core.Co of its own, and so runs in a task.
func (p *pass) takesCo(fn function) bool {
	return slices.ContainsFunc(fn.typ.Params.List, func(field *ast.Field) bool { return p.isCo(field.Type) })
}

// awaits reports whether a call may suspend the task. One of another package is
// taken to do so if it is given co.
func (p *pass) awaits(call *ast.CallExpr) bool {
	return p.reaches(call, func(call *ast.CallExpr) bool {
		_, visible := p.declared[p.callee(call)]
		return (!visible || p.calleeName(call) == corePath+".Await") && slices.ContainsFunc(call.Args, p.isCo)
	})
}

// reaches reports whether call matches, or any call that it leads to within
// this package before it returns.
func (p *pass) reaches(call *ast.CallExpr, matches func(*ast.CallExpr) bool) bool {
	seen := map[*ast.BlockStmt]bool{}
	var visit func(*ast.CallExpr) bool
	visit = func(call *ast.CallExpr) (found bool) {
		if matches(call) {
			return true
		}
		if fn, ok := p.called(call); ok && !seen[fn.body] {
			seen[fn.body] = true
			evaluate(fn.body, func(n ast.Node) {
				switch n := n.(type) {
				case *ast.CallExpr:
					found = found || visit(n)
				case *ast.DeferStmt:
					found = found || visit(n.Call)
				}
			})
		}
		return found
	}
	return visit(call)
}

// called returns the function of this package that a call runs, if that is known.
func (p *pass) called(call *ast.CallExpr) (_ function, ok bool) {
	if fn, ok := asFunction(ast.Unparen(call.Fun)); ok {
		return fn, true
	}
	fn, ok := p.declared[p.callee(call)]
	return fn, ok
}
