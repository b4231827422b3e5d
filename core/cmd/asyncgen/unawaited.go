package main

import (
	"go/ast"
	"go/types"
)

// findUnawaited reports calls that make a future and drop it.
func findUnawaited(p *pkg) (found problems) {
	report := func(e ast.Expr) {
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && p.makesFuture(call) {
			found.add(p.fset.Position(call.Pos()), "the future of %s is never awaited, so it does nothing; "+
				"pass it to core.Await, core.Do or core.Spawn, or to core.Cancel to drop it", types.ExprString(call.Fun))
		}
	}
	for _, src := range p.sources(p.meta) {
		if src.err != nil {
			continue
		}
		for n := range ast.Preorder(src.file) {
			switch n := n.(type) {
			case *ast.ExprStmt:
				report(n.X)
			case *ast.DeferStmt:
				report(n.Call)
			case *ast.GoStmt:
				report(n.Call)
			case *ast.AssignStmt:
				for i, rhs := range n.Rhs {
					if len(n.Lhs) == len(n.Rhs) && isBlank(n.Lhs[i]) {
						report(rhs)
					}
				}
			}
		}
	}
	return found
}

func (p *pkg) makesFuture(call *ast.CallExpr) bool {
	t := p.info.TypeOf(call)
	if t == nil || p.info.Types[call.Fun].IsType() {
		return false
	}
	// These stand for work that goes on without them.
	if isCorePointer(t, "JoinHandle") || isCorePointer(t, "Shared") {
		return false
	}
	// A method that returns its own type is taken to return its receiver.
	if fn := p.callee(call); fn != nil && fn.Signature().Recv() != nil && isPointer(t) && types.Identical(fn.Signature().Recv().Type(), t) {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, "Poll")
	poll, ok := method.(*types.Func)
	if !ok {
		return false
	}
	sig := poll.Signature()
	return sig.Params().Len() == 1 && sig.Results().Len() == 2 && isCorePointer(sig.Params().At(0).Type(), "Context")
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}
