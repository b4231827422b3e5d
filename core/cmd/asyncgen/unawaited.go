package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
)

// findUnawaited reports calls that make a future and drop it.
func findUnawaited(p *pkg) (found problems) {
	bodies := p.bodies()
	report := func(e ast.Expr) {
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && p.makesFuture(call) && !p.usesResult(bodies[p.declarationOf(call)]) {
			found.add(p.fset.Position(call.Pos()), "the future of %s is never awaited, so it does nothing; "+
				"pass it to core.Await, core.Do or core.Spawn, or to core.Cancel to drop it", types.ExprString(call.Fun))
		}
	}
	for n := range p.nodes() {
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

func (p *pkg) declarationOf(call *ast.CallExpr) token.Pos {
	if obj := p.info.Uses[nameIn(call.Fun)]; obj != nil {
		return obj.Pos()
	}
	return token.NoPos
}

// bodies returns the package's functions, and its closures that are given a
// name, by the position of that name.
func (p *pkg) bodies() map[token.Pos]*ast.BlockStmt {
	bodies := map[token.Pos]*ast.BlockStmt{}
	for n := range p.nodes() {
		switch n := n.(type) {
		case *ast.FuncDecl:
			bodies[n.Name.Pos()] = n.Body
		case *ast.AssignStmt:
			if lit, ok := n.Rhs[0].(*ast.FuncLit); ok {
				bodies[n.Lhs[0].Pos()] = lit.Body
			}
		}
	}
	return bodies
}

// usesResult reports whether a body polls, stores or passes on a variable that
// it returns. Its caller may well ignore such a future.
func (p *pkg) usesResult(body *ast.BlockStmt) (found bool) {
	if body == nil {
		return false
	}
	returned, used := map[types.Object]bool{}, map[types.Object]bool{}
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		id, _ := n.(*ast.Ident)
		v, ok := p.info.Uses[id].(*types.Var)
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

// nodes yields every node of the package's files that parse.
func (p *pkg) nodes() iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		for _, src := range p.sources(p.meta) {
			if src.err != nil {
				continue
			}
			for n := range ast.Preorder(src.file) {
				if !yield(n) {
					return
				}
			}
		}
	}
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}
