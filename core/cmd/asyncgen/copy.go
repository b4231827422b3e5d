package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// copy returns the source of a node whose awaits are settled, with its layout
// and comments, and with holes for what lowering moves or renames.
func (m *machine) copy(root ast.Node) code { return m.copyIn(root, nil, nil) }

// copyOperand copies e for a place where a selector follows it.
func (m *machine) copyOperand(e ast.Expr) code {
	return m.copyIn(e, []ast.Node{&ast.SelectorExpr{X: e}}, nil)
}

// copyReplayed copies a deferred literal that never becomes a value, and so
// can use the machine's fields as they are.
func (m *machine) copyReplayed(lit *ast.FuncLit) code { return m.copyIn(lit, nil, lit) }

// copyList copies expressions that follow a position, keeping their line breaks.
func (m *machine) copyList(after token.Pos, list []ast.Expr) (c code) {
	for i, e := range list {
		c = append(c, when(i > 0, text(", ")), m.lineBreak(after, e.Pos()), m.copy(e))
		after = e.End()
	}
	return c
}

func (m *machine) lineBreak(from, to token.Pos) code {
	return when(strings.Contains(m.src.between(from, to), "\n"), text("\n"))
}

func (m *machine) copyIn(root ast.Node, outer []ast.Node, replayed *ast.FuncLit) (c code) {
	at := root.Pos()
	splice := func(from, to token.Pos, p piece) {
		c, at = append(c, text(m.src.between(at, from)), p), to
	}
	ast.PreorderStack(root, outer, func(n ast.Node, stack []ast.Node) bool {
		if _, ok := n.(ast.Stmt); ok && n != root && m.startsLine(n) {
			splice(n.Pos(), n.Pos(), line(n.Pos()))
		}
		if p := m.rewrite(n, stack, replayed); p != nil {
			splice(n.Pos(), n.End(), p)
			return false
		}
		return true
	})
	return append(c, text(m.src.between(at, root.End())))
}

func (m *machine) startsLine(n ast.Node) bool {
	before := m.src.text[:n.Pos()-m.src.file.FileStart]
	for _, b := range slices.Backward(before) {
		if b != ' ' && b != '\t' {
			return b == '\n'
		}
	}
	return false
}

// rewrite returns what takes the place of n, or nil if n stays.
func (m *machine) rewrite(n ast.Node, stack []ast.Node, replayed *ast.FuncLit) piece {
	lits := closures(stack)
	inClosure := len(lits) > 1 || len(lits) == 1 && lits[0] != replayed
	if e, ok := n.(ast.Expr); ok && m.replaced[ast.Unparen(e)] != nil {
		return m.replaced[ast.Unparen(e)]
	}
	switch n := n.(type) {
	case *ast.Ident:
		return m.rewriteIdent(n, stack, inClosure)
	case *ast.UnaryExpr:
		id, _ := n.X.(*ast.Ident)
		if v := m.byObject[m.info.Uses[id]]; v != nil && n.Op == token.AND && !inClosure {
			return address{v}
		}
	case *ast.CallExpr:
		return m.rewriteCall(n, len(lits) > 0)
	}
	if len(lits) > 0 {
		return nil
	}
	switch n := n.(type) {
	case *ast.DeferStmt:
		return m.deferStmt(n)
	case *ast.ReturnStmt:
		if m.done != nil {
			return m.returnNamed(n)
		}
		return m.returning(m.copyList(n.Pos(), n.Results))
	case *ast.BranchStmt:
		return m.rewriteBranch(n)
	}
	return nil
}

// rewriteCall replaces a call of one of co's methods. The only closures that
// may hold one are deferred.
func (m *machine) rewriteCall(call *ast.CallExpr, inDefer bool) piece {
	switch m.kindOf(call) {
	case callContext:
		if !inDefer {
			return m.cx
		}
		if m.context == nil {
			m.context = m.field("context", m.info.TypeOf(call))
		}
		return m.context
	case callErr:
		if m.canceled == nil {
			m.canceled = m.field("canceled", boolType)
		}
		return form("$.cancelErr()", m.self)
	}
	return nil
}

func (m *machine) returnNamed(s *ast.ReturnStmt) code {
	var targets code
	var values []ast.Expr
	for i, v := range m.results {
		if i < len(s.Results) {
			id, _ := ast.Unparen(s.Results[i]).(*ast.Ident)
			if m.info.Uses[id] == v.obj {
				continue // vet objects to x = x
			}
			values = append(values, s.Results[i])
		}
		targets = append(targets, written{v})
	}
	return code{when(values != nil, form("$ = $\n", commas(targets), m.copyList(s.Pos(), values))), m.done}
}

func (m *machine) rewriteBranch(s *ast.BranchStmt) piece {
	exits, flattened := m.exits[m.targets[s]]
	switch {
	case flattened && s.Tok == token.BREAK:
		return exits.onBreak
	case flattened:
		return exits.onContinue
	case s.Tok == token.GOTO && m.gotos[m.info.Uses[s.Label]] != nil:
		return m.gotos[m.info.Uses[s.Label]]
	}
	return nil
}

func (m *machine) rewriteIdent(id *ast.Ident, stack []ast.Node, inClosure bool) piece {
	var parent ast.Node
	if len(stack) > 0 {
		parent = stack[len(stack)-1]
	}
	obj := m.info.Uses[id]
	if v := m.byObject[obj]; v != nil {
		return mention(v, id, stack, inClosure)
	}
	if name, ok := obj.(*types.PkgName); ok {
		return importOf(name.Imported())
	}
	if sel, ok := parent.(*ast.SelectorExpr); ok && sel.Sel == id {
		return nil
	}
	if obj != nil && obj.Pkg() != nil && obj.Pkg() != m.types && obj.Parent() == obj.Pkg().Scope() { // a dot import
		return form("$.$", importOf(obj.Pkg()), text(id.Name))
	}
	return m.rename(id)
}

func mention(v *variable, id *ast.Ident, stack []ast.Node, inClosure bool) piece {
	if inClosure {
		return captured{v}
	}
	if len(stack) == 0 {
		return v
	}
	switch parent := stack[len(stack)-1].(type) {
	case *ast.AssignStmt:
		if parent.Tok == token.ASSIGN && slices.Contains(parent.Lhs, ast.Expr(id)) {
			return written{v}
		}
	case *ast.SelectorExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.CallExpr, *ast.TypeAssertExpr:
		if parent.Pos() == id.Pos() {
			return operand{v}
		}
	}
	return v
}

// rename returns another name for a local that stays where it is declared, if
// its own would hide something from generated code; otherwise nil.
func (m *machine) rename(id *ast.Ident) piece {
	declared := id.Pos() // as for the x of switch x := v.(type), which has no object
	switch obj := m.info.ObjectOf(id).(type) {
	case nil:
	case *types.Var, *types.Const:
		if !m.isLocal(obj) {
			return nil
		}
		declared = obj.Pos()
	default:
		return nil
	}
	hides := m.names.shadows(id.Name) || slices.ContainsFunc(m.results, func(v *variable) bool { return v.name == id.Name })
	if hides && m.renamed[declared] == "" {
		m.renamed[declared] = m.names.fresh(id.Name)
	}
	if name := m.renamed[declared]; name != "" {
		return text(name)
	}
	return nil
}

// isLocal reports whether obj is declared in a scope of the function; fields and methods are in none.
func (f *function) isLocal(obj types.Object) bool {
	return obj.Parent() != nil && f.decl.Type.Params.Pos() <= obj.Pos() && obj.Pos() < f.decl.End()
}
