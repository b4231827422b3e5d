package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// facts is what one walk over a function's body tells.
type facts struct {
	awaits   map[*ast.CallExpr]bool
	suspends map[ast.Node]bool // the awaits, and every node around one

	mutated   map[types.Object]bool // assigned, whole or in part, after its declaration
	addressed map[types.Object]bool // a pointer to it, or into it, is taken

	targets map[*ast.BranchStmt]ast.Stmt // what a break or continue refers to
	broken  map[ast.Stmt]bool            // the targets of breaks
	named   map[ast.Stmt]string          // the labels that breaks and continues use
	hasGoto bool

	defers       map[*ast.DeferStmt]bool // whether the statement is in a loop
	deferredLits map[*ast.FuncLit]bool   // as in defer func() { ... }()
}

func (f *function) gatherFacts() {
	f.facts = facts{
		awaits: map[*ast.CallExpr]bool{}, suspends: map[ast.Node]bool{},
		mutated: map[types.Object]bool{}, addressed: map[types.Object]bool{},
		targets: map[*ast.BranchStmt]ast.Stmt{}, broken: map[ast.Stmt]bool{}, named: map[ast.Stmt]string{},
		defers: map[*ast.DeferStmt]bool{}, deferredLits: map[*ast.FuncLit]bool{},
	}
	for v := range f.sig.Results().Variables() {
		f.mutated[v] = true
	}
	ast.PreorderStack(f.decl.Body, nil, func(n ast.Node, stack []ast.Node) bool {
		f.noteVariables(n)
		if len(closures(stack)) == 0 {
			f.noteControl(n, stack)
		}
		return true
	})
}

func (f *function) noteVariables(n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, lhs := range n.Lhs {
			f.mutated[f.owner(lhs)] = true
		}
	case *ast.IncDecStmt:
		f.mutated[f.owner(n.X)] = true
	case *ast.RangeStmt:
		f.mutated[f.owner(n.Key)], f.mutated[f.owner(n.Value)] = true, true
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			f.addressed[f.owner(n.X)] = true
		}
	case *ast.SliceExpr:
		if mayBeArray(f.info.TypeOf(n.X)) {
			f.addressed[f.owner(n.X)] = true
		}
	case *ast.SelectorExpr:
		sel := f.info.Selections[n]
		if sel != nil && sel.Kind() == types.MethodVal && hasPointerReceiver(sel) && !isPointer(sel.Recv()) && !embedsPointer(sel) {
			f.addressed[f.owner(n.X)] = true
		}
	}
}

// owner returns the variable that e is, or is a part of. It is nil if e goes
// through a pointer, slice or map, or declares the variable.
func (f *function) owner(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return f.info.Uses[e]
	case *ast.SelectorExpr:
		if sel := f.info.Selections[e]; sel != nil && !sel.Indirect() {
			return f.owner(e.X)
		}
	case *ast.IndexExpr:
		if mayBeArray(f.info.TypeOf(e.X)) {
			return f.owner(e.X)
		}
	}
	return nil
}

func (f *function) noteControl(n ast.Node, stack []ast.Node) {
	switch n := n.(type) {
	case *ast.CallExpr:
		if f.kindOf(n) >= callAwait {
			f.awaits[n], f.suspends[n] = true, true
			for _, outer := range stack {
				f.suspends[outer] = true
			}
		}
	case *ast.DeferStmt:
		f.defers[n] = slices.ContainsFunc(stack, isLoop)
		if lit, ok := ast.Unparen(n.Call.Fun).(*ast.FuncLit); ok {
			f.deferredLits[lit] = true
		}
	case *ast.BranchStmt:
		f.hasGoto = f.hasGoto || n.Tok == token.GOTO
		if n.Tok == token.BREAK || n.Tok == token.CONTINUE {
			target := targetOf(n, stack)
			f.targets[n] = target
			f.broken[target] = f.broken[target] || n.Tok == token.BREAK
			if n.Label != nil {
				f.named[target] = n.Label.Name
			}
		}
	}
}

func targetOf(branch *ast.BranchStmt, stack []ast.Node) ast.Stmt {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.LabeledStmt:
			if branch.Label != nil && branch.Label.Name == outer.Label.Name {
				return outer.Stmt
			}
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			if branch.Label == nil && (branch.Tok == token.BREAK || isLoop(outer)) {
				return outer.(ast.Stmt)
			}
		}
	}
	return nil
}

func isLoop(n ast.Node) bool {
	switch n.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

// completes reports whether control can reach the end of s. It is the negation
// of the specification's "terminating", with every branch counted as a goto.
func (f *function) completes(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return false
	case *ast.ExprStmt:
		call, ok := ast.Unparen(s.X).(*ast.CallExpr)
		return !ok || f.builtin(call) != "panic"
	case *ast.LabeledStmt:
		return f.completes(s.Stmt)
	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
		for _, last := range slices.Backward(statements(s)) {
			if _, empty := last.(*ast.EmptyStmt); !empty {
				return f.completes(last)
			}
		}
	case *ast.IfStmt:
		return f.completes(s.Body) || f.completes(s.Else)
	case *ast.ForStmt:
		return f.broken[s] || s.Cond != nil
	case *ast.SwitchStmt:
		return f.broken[s] || !hasDefault(s.Body) || slices.ContainsFunc(s.Body.List, f.completes)
	case *ast.TypeSwitchStmt:
		return f.broken[s] || !hasDefault(s.Body) || slices.ContainsFunc(s.Body.List, f.completes)
	case *ast.SelectStmt:
		return f.broken[s] || slices.ContainsFunc(s.Body.List, f.completes)
	}
	return true
}

// statements returns the body of a block or clause.
func statements(s ast.Stmt) []ast.Stmt {
	switch s := s.(type) {
	case *ast.CaseClause:
		return s.Body
	case *ast.CommClause:
		return s.Body
	}
	return s.(*ast.BlockStmt).List
}

func hasDefault(body *ast.BlockStmt) bool {
	return slices.ContainsFunc(body.List, func(s ast.Stmt) bool { return s.(*ast.CaseClause).List == nil })
}
