package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
)

// ContextEscape reports a *core.Context that is stored, or given to a goroutine.
var ContextEscape = newAnalyzer("contextescape", `report a *core.Context that is stored, or given to a goroutine

A Context is valid only during the poll that it was passed to, on that goroutine.
Later it stands for whichever task is being polled.`, findContextEscapes)

// startGoroutines are the functions that call their argument on another goroutine.
var startGoroutines = []string{
	futurePath + ".Blocking", futurePath + ".BlockingOn", "time.AfterFunc", "context.AfterFunc",
	"sync.WaitGroup.Go", "golang.org/x/sync/errgroup.Group.Go", "golang.org/x/sync/errgroup.Group.TryGo",
}

func findContextEscapes(p *pass) {
	if p.Pkg.Path() == corePath {
		return // it makes the contexts, and knows how long each lasts
	}
	for fn := range p.functions() {
		if p.takesCo(fn) {
			p.checkKeptAcrossAwait(fn)
		}
		evaluate(fn.body, func(n ast.Node) {
			switch n := n.(type) {
			case *ast.GoStmt:
				p.checkGoroutine(n.Call.Fun)
				for _, arg := range n.Call.Args {
					p.checkGoroutine(arg)
				}
			case *ast.CallExpr:
				if slices.Contains(startGoroutines, p.calleeName(n)) && len(n.Args) > 0 {
					p.checkGoroutine(n.Args[len(n.Args)-1])
				}
			case *ast.SendStmt:
				p.checkStored(n.Value)
			case *ast.CompositeLit:
				if t := p.TypesInfo.TypeOf(n); t != nil && isFuture(types.NewPointer(t)) {
					p.checkStored(n)
				}
			case *ast.AssignStmt:
				for i, lhs := range n.Lhs {
					if len(n.Lhs) == len(n.Rhs) && len(p.contextsIn(n.Rhs[i])) > 0 && p.outlives(lhs, fn) && !p.isReset(lhs, fn) {
						p.checkStored(n.Rhs[i])
					}
				}
			}
		})
	}
}

func (p *pass) checkStored(e ast.Expr) {
	for _, cx := range p.contextsIn(e) {
		p.report(cx, "%s is stored, but a Context is valid only during this poll; keep its Waker or its Executor", types.ExprString(cx))
	}
}

// checkGoroutine checks a function or an argument that goes to another goroutine.
func (p *pass) checkGoroutine(e ast.Expr) {
	given := p.contextsIn(e)
	if p.isCo(e) {
		given = append(given, e)
	}
	if method, ok := ast.Unparen(e).(*ast.SelectorExpr); ok && is[*types.Signature](p.TypesInfo.TypeOf(e)) {
		given = p.contextsIn(method.X)
	}
	if fn, ok := p.declared[p.variable(e)]; ok {
		given = p.capturedContexts(fn)
	} else if fn, ok := asFunction(ast.Unparen(e)); ok {
		given = p.capturedContexts(fn)
	}
	for _, cx := range given {
		p.report(cx, "%s is given to another goroutine, but is valid only on its task's; pass the Context's Waker or Executor", types.ExprString(cx))
	}
}

// capturedContexts returns the first use of each Context or Co that fn takes from outside.
func (p *pass) capturedContexts(fn function) (uses []ast.Expr) {
	seen := map[*types.Var]bool{}
	for n := range ast.Preorder(fn.body) {
		if id, ok := n.(*ast.Ident); ok && (p.isCo(id) || p.isContext(id)) {
			if v := p.variable(id); v != nil && !v.IsField() && !fn.declares(v) && !seen[v] {
				seen[v] = true
				uses = append(uses, id)
			}
		}
	}
	return uses
}

func (p *pass) isContext(e ast.Expr) bool { return pointsTo(p.TypesInfo.TypeOf(e), contextType) }

// contextsIn returns e if it is a context, or those that a literal or an append puts in it.
func (p *pass) contextsIn(e ast.Expr) (found []ast.Expr) {
	var parts []ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		if lit, ok := e.X.(*ast.CompositeLit); ok {
			parts = lit.Elts
		}
	case *ast.CompositeLit:
		parts = e.Elts
	case *ast.KeyValueExpr:
		parts = []ast.Expr{e.Value}
	case *ast.CallExpr:
		if p.calleeName(e) == corePath+".Executor.NoWaitContext" {
			return nil // it belongs to no poll
		}
		if p.builtin(e) == "append" {
			parts = e.Args
		}
	}
	if p.isContext(e) {
		return []ast.Expr{e}
	}
	for _, part := range parts {
		found = append(found, p.contextsIn(part)...)
	}
	return found
}

// outlives reports whether what is assigned to e may still be there after fn returns.
func (p *pass) outlives(e ast.Expr, fn function) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v := p.variable(e)
		return v != nil && !fn.declares(v)
	case *ast.SelectorExpr:
		return !is[*types.Struct](p.TypesInfo.TypeOf(e.X)) || p.outlives(e.X, fn)
	case *ast.IndexExpr:
		v := p.variable(e.X)
		return v == nil || v.Kind() != types.LocalVar || !fn.declares(v)
	}
	return true
}

// isReset reports whether e is also set to nil, and so holds a context for one call
// only. Another function may do that if fn is a setter: it has no result and no co.
func (p *pass) isReset(e ast.Expr, fn function) bool {
	v, nodes := p.variable(e), ast.Preorder(fn.body)
	if fn.typ.Results.NumFields() == 0 && !p.takesCo(fn) {
		nodes = p.nodes()
	}
	for n := range nodes {
		lhs, rhs := assignments(n)
		for i := range min(len(lhs), len(rhs)) {
			if v != nil && p.variable(lhs[i]) == v && p.TypesInfo.Types[rhs[i]].IsNil() {
				return true
			}
		}
	}
	return false
}

// A keptContext is a variable that has been assigned co.Context().
type keptContext struct {
	v     *types.Var
	stale bool // there has been an await since
}

func (p *pass) checkKeptAcrossAwait(fn function) {
	flow[keptContext]{step: func(n ast.Node, kept set[keptContext]) {
		switch n := n.(type) {
		case *ast.Ident:
			if kept[keptContext{p.variable(n), true}] && !isAssigned(n, fn) {
				p.report(n, "%s is kept across an await, but a Context is valid only during one poll; call co.Context() again", n)
			}
		case *ast.CallExpr:
			if len(kept) > 0 && p.awaits(n) {
				for _, k := range kept.list() {
					kept[keptContext{k.v, true}] = true
				}
			}
		}
		lhs, rhs := assignments(n)
		for i := range min(len(lhs), len(rhs)) {
			if id, ok := lhs[i].(*ast.Ident); ok && p.variable(id) != nil {
				kept.remove(func(k keptContext) bool { return k.v == p.variable(id) })
				if call, ok := rhs[i].(*ast.CallExpr); ok && p.calleeName(call) == coType+".Context" {
					kept[keptContext{v: p.variable(id)}] = true
				}
			}
		}
	}}.run(p, fn.body)
}

// isAssigned reports whether e is on the left of an assignment in fn.
func isAssigned(e ast.Expr, fn function) bool {
	for n := range ast.Preorder(fn.body) {
		if lhs, _ := assignments(n); slices.Contains(lhs, e) {
			return true
		}
	}
	return false
}

// declares reports whether v is a receiver, a parameter or a local variable of fn.
func (fn function) declares(v *types.Var) bool {
	return fn.typ.Pos() <= v.Pos() && v.Pos() < fn.body.End()
}
