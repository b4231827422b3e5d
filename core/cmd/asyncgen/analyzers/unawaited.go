package analyzers

import (
	"go/ast"
	"go/types"
)

// Unawaited reports calls that make a future and drop it.
var Unawaited = newAnalyzer("unawaited", `report futures that are made and dropped

A future does nothing until it is polled.`, findUnawaited)

func findUnawaited(p *pass) {
	dropped := func(e ast.Expr) {
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && p.makesFuture(call) && !p.usesResult(p.declared[p.callee(call)].body) {
			p.report(call, "the future of %s is never awaited, so it does nothing; "+
				"pass it to core.Await, core.Do or core.Spawn, or to core.Cancel to drop it", types.ExprString(call.Fun))
		}
	}
	for n := range p.nodes() {
		switch n := n.(type) {
		case *ast.ExprStmt:
			dropped(n.X)
		case *ast.DeferStmt:
			dropped(n.Call)
		case *ast.GoStmt:
			dropped(n.Call)
		case *ast.AssignStmt:
			for i, rhs := range n.Rhs {
				if len(n.Lhs) == len(n.Rhs) && isBlank(n.Lhs[i]) {
					dropped(rhs)
				}
			}
		}
	}
}

func (p *pass) makesFuture(call *ast.CallExpr) bool {
	t := p.TypesInfo.TypeOf(call)
	if !isFuture(t) || p.TypesInfo.Types[call.Fun].IsType() {
		return false
	}
	// These stand for work that goes on without them.
	if pointsTo(t, corePath+".JoinHandle") || pointsTo(t, corePath+".Shared") {
		return false
	}
	// A method that returns its own type is taken to return its receiver.
	fn, ok := p.callee(call).(*types.Func)
	return !ok || fn.Signature().Recv() == nil || !is[*types.Pointer](t) || !pointsTo(fn.Signature().Recv().Type(), typeName(t))
}

// usesResult reports whether a body polls, stores or passes on a variable that
// it returns. Its caller may well ignore such a future.
func (p *pass) usesResult(body *ast.BlockStmt) (found bool) {
	if body == nil {
		return false
	}
	returned, used := map[types.Object]bool{}, map[types.Object]bool{}
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		id, _ := n.(*ast.Ident)
		v, ok := p.TypesInfo.Uses[id].(*types.Var)
		if !ok {
			return true
		}
		switch parent := stack[len(stack)-1].(type) {
		case *ast.ReturnStmt:
			returned[v] = true
		case *ast.SelectorExpr:
			used[v] = used[v] || parent.Sel.Name == "Poll"
		default:
			used[v] = true
		}
		found = found || returned[v] && used[v]
		return true
	})
	return found
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}
