package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A clause is a case of a flattened switch or select. The statement itself
// stays, to choose the case, but each of its bodies only jumps to a label.
type clause struct {
	ast.Stmt
	label *label
	enter func() // declares the case's variables, if it has any
}

func clausesOf(body *ast.BlockStmt) (list []*clause) {
	for _, s := range body.List {
		list = append(list, &clause{Stmt: s, label: &label{name: "branch"}})
	}
	return list
}

// bodies lowers what follows the choice. If no case was chosen, control arrives from above.
func (m *machine) bodies(s ast.Stmt, clauses []*clause) {
	end := &label{name: "endSwitch"}
	m.exits[s] = exits{onBreak: end}
	m.jump(end)
	for _, c := range clauses {
		m.place(c.label)
		if c.enter != nil {
			c.enter()
		}
		m.block(statements(c.Stmt))
		if !fallsThrough(statements(c.Stmt)) {
			m.jump(end)
		}
	}
	m.place(end)
}

func fallsThrough(list []ast.Stmt) bool {
	return slices.ContainsFunc(list, func(s ast.Stmt) bool {
		labeled, ok := s.(*ast.LabeledStmt)
		return isFallthrough(s) || ok && fallsThrough([]ast.Stmt{labeled.Stmt})
	})
}

func isFallthrough(s ast.Stmt) bool {
	branch, ok := s.(*ast.BranchStmt)
	return ok && branch.Tok == token.FALLTHROUGH
}

func (m *machine) caseHead(c *clause) code {
	list := c.Stmt.(*ast.CaseClause).List
	if list == nil {
		return form("default:\n")
	}
	return form("$case $:\n", line(c.Pos()), m.copyList(c.Pos(), list))
}

func (m *machine) switchStmt(s *ast.SwitchStmt) {
	m.stmt(s.Init)
	m.settle(s.Tag)
	clauses := clausesOf(s.Body)
	if slices.ContainsFunc(clauses, func(c *clause) bool {
		return slices.ContainsFunc(c.Stmt.(*ast.CaseClause).List, func(e ast.Expr) bool { return m.suspends[e] })
	}) {
		m.compareInTurn(s, clauses)
	} else {
		var tag, cases code
		if s.Tag != nil {
			tag = m.copy(s.Tag)
		}
		for _, c := range clauses {
			cases = append(cases, m.caseHead(c), c.label, text("\n"))
		}
		m.add(&instr{pos: s.Pos(), code: form("switch $ {\n$}", tag, cases), final: hasDefault(s.Body)})
	}
	m.bodies(s, clauses)
}

// compareInTurn chooses among cases that themselves await.
func (m *machine) compareInTurn(s *ast.SwitchStmt, clauses []*clause) {
	var tag code
	if s.Tag != nil {
		tag = code{m.save("tag", s.Tag)}
	}
	var fallback *label
	for _, c := range clauses {
		list := c.Stmt.(*ast.CaseClause).List
		if list == nil {
			fallback = c.label
		}
		for _, e := range list {
			m.settle(e)
			m.do(e.Pos(), form("switch $ {\ncase $:\n$\n}", tag, m.copy(e), c.label))
		}
	}
	if fallback != nil {
		m.jump(fallback)
	}
}

func (m *machine) typeSwitchStmt(s *ast.TypeSwitchStmt) {
	m.stmt(s.Init)
	guard := operands(s.Assign)
	subject := ast.Unparen(guard[len(guard)-1]).(*ast.TypeAssertExpr).X
	m.settle(subject)
	used := map[types.Object]bool{}
	for n := range ast.Preorder(s.Body) {
		if id, ok := n.(*ast.Ident); ok {
			used[m.info.Uses[id]] = true
		}
	}
	clauses := clausesOf(s.Body)
	var cases, binding code
	var name text
	var set []*variable
	for _, c := range clauses {
		cases = append(cases, m.caseHead(c))
		if obj := m.info.Implicits[c.Stmt]; obj != nil && used[obj] {
			if name == "" {
				name = text(m.names.fresh("typed"))
				binding = form("$ := ", name)
			}
			v := m.temp("matched", obj.Type(), obj.Pos())
			set, cases = append(set, v), append(cases, form("$ = $\n", written{v}, name))
			c.enter = func() { m.define(token.NoPos, code{v}, m.declare(obj)) }
		}
		cases = append(cases, c.label, text("\n"))
	}
	m.add(&instr{pos: s.Pos(), code: form("switch $$.(type) {\n$}", binding, m.copyOperand(subject), cases), sets: set, final: hasDefault(s.Body)})
	m.bodies(s, clauses)
}

func (m *machine) selectStmt(s *ast.SelectStmt) {
	clauses := clausesOf(s.Body)
	var cases code
	var set []*variable
	for _, c := range clauses {
		comm := c.Stmt.(*ast.CommClause).Comm
		receive, _ := comm.(*ast.AssignStmt)
		switch {
		case comm == nil:
			cases = append(cases, text("default:\n"))
		case receive == nil || receive.Tok != token.DEFINE:
			cases = append(cases, form("$case $:\n", line(c.Pos()), m.copy(comm)))
		default:
			var targets, values code
			for _, t := range m.typesOf(receive.Rhs[0]) {
				v := m.temp("received", t, comm.Pos())
				set, targets, values = append(set, v), append(targets, written{v}), append(values, v)
			}
			cases = append(cases, form("$case $ = $:\n", line(c.Pos()), commas(targets), m.copy(receive.Rhs[0])))
			c.enter = func() { m.assign(token.NoPos, receive.Lhs, commas(values)) }
		}
		cases = append(cases, c.label, text("\n"))
	}
	m.add(&instr{pos: s.Pos(), code: form("select {\n$}", cases), sets: set, final: true})
	m.bodies(s, clauses)
}
