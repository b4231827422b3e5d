package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A machine is a function lowered to a flat list of statements and labels.
// Only statements that hold an await are taken apart; the rest are copied.
type machine struct {
	*function
	names *names

	body     []*instr
	hoisted  []*instr    // declarations of local types and constants
	vars     []*variable // in order of declaration
	params   []*variable // with the receiver first, and without co
	results  []*variable // if they are named
	states   []*slot     // what is awaited in each state, from 1 on
	awaitAt  []token.Pos // of the await of each state
	replays  []replay    // the defers that have a flag each, in order
	stacked  *variable   // the other defers, or nil
	context  *variable   // the latest context, or nil if no defer asks for it
	canceled *variable   // Cancel sets it; nil if the function does not call co.Err
	pools    []*slot     // the slots whose machines come from a pool

	// Names that generated code declares.
	self, cx, value, err, waiting text

	byObject map[types.Object]*variable
	renamed  map[token.Pos]string // other locals, by where they are declared
	replaced map[ast.Node]code    // expressions that are already evaluated
	exits    map[ast.Stmt]exits   // of flattened loops and switches
	gotos    map[types.Object]*label
	done     *label // if not nil, a return sets the results and jumps here

	localTypes map[string]int // how many have each name
}

type exits struct{ onBreak, onContinue *label }

// newMachine returns a machine that has the parameters of f, and no body yet.
func newMachine(f *function) *machine {
	m := &machine{
		function: f, names: newNames(f),
		byObject: map[types.Object]*variable{}, renamed: map[token.Pos]string{}, replaced: map[ast.Node]code{},
		exits: map[ast.Stmt]exits{}, gotos: map[types.Object]*label{}, localTypes: map[string]int{},
	}
	fresh := func(base string) text { return text(m.names.fresh(base)) }
	m.self, m.cx, m.value, m.err, m.waiting = fresh("m"), fresh("cx"), fresh("result"), fresh("failure"), fresh("waiting")
	if recv := f.sig.Recv(); recv != nil {
		m.params = append(m.params, m.declare(recv))
	}
	for _, param := range slices.Collect(f.sig.Params().Variables())[1:] {
		m.params = append(m.params, m.declare(param))
	}
	return m
}

func lower(f *function) *machine {
	m := newMachine(f)
	if f.sig.Results().At(0).Name() != "" {
		for result := range f.sig.Results().Variables() {
			v := m.declare(result)
			v.pinned = len(f.defers) > 0 // a recovered panic returns them as they are
			m.results = append(m.results, v)
			m.define(token.NoPos, nil, v)
		}
		m.done = &label{name: "done"}
	}
	m.claimTypeNames()
	m.block(f.decl.Body.List)
	if m.done != nil {
		m.place(m.done)
		m.add(&instr{code: m.returning(commas(m.results)), final: true})
	}
	return m
}

// returning returns from Poll with the function's results.
func (m *machine) returning(results code) code {
	if len(m.defers) == 0 {
		return form("return $.finish($)", m.self, results)
	}
	return form("return $$", when(!m.hasValue(), form("$, ", m.value)), results) // Poll's own defer finishes
}

func (m *machine) add(in *instr) *instr {
	m.body = append(m.body, in)
	return in
}

func (m *machine) do(pos token.Pos, c code) { m.add(&instr{pos: pos, code: c}) }
func (m *machine) place(l *label)           { m.add(&instr{label: l}) }
func (m *machine) jump(l *label)            { m.add(&instr{code: code{l}, final: true}) }

func (m *machine) jumpIf(pos token.Pos, condition code, l *label) {
	m.do(pos, form("if $ {\n$\n}", condition, l))
}

// define declares variables, with values of their own types or, given nil, zeros.
func (m *machine) define(pos token.Pos, values code, vars ...*variable) *instr {
	in := &instr{pos: pos, code: values, declares: vars}
	for _, v := range vars {
		in.targets = append(in.targets, written{v})
	}
	return m.add(in)
}

func (m *machine) temp(name string, t types.Type, pos token.Pos) *variable {
	v := &variable{name: name, typ: types.Default(t), pos: pos}
	m.vars = append(m.vars, v)
	return v
}

func (m *machine) declare(obj types.Object) *variable {
	v := m.temp(obj.Name(), obj.Type(), obj.Pos())
	if v.name == "" || v.name == "_" {
		v.name = "unnamed"
	}
	v.obj, m.byObject[obj] = obj, v
	return v
}

// assign lowers targets = values, and targets := values too.
func (m *machine) assign(pos token.Pos, targets []ast.Expr, values code) *instr {
	in := &instr{pos: pos, code: values}
	for _, e := range targets {
		if obj := m.declaredBy(e); obj != nil {
			in.declares = append(in.declares, m.declare(obj))
		}
		if id, ok := ast.Unparen(e).(*ast.Ident); ok && m.byObject[m.info.ObjectOf(id)] != nil {
			in.targets = append(in.targets, written{m.byObject[m.info.ObjectOf(id)]})
		} else if isBlank(e) {
			in.targets = append(in.targets, blank)
		} else {
			in.targets = append(in.targets, m.copy(e))
		}
	}
	return m.add(in)
}

// declaredBy returns the new variable that e names, or nil.
func (m *machine) declaredBy(e ast.Expr) types.Object {
	if id, ok := e.(*ast.Ident); ok && !isBlank(id) {
		return m.info.Defs[id]
	}
	return nil
}

func (m *machine) block(list []ast.Stmt) {
	for _, s := range list { // a goto may come before its label
		for l, ok := s.(*ast.LabeledStmt); ok; l, ok = l.Stmt.(*ast.LabeledStmt) {
			m.gotos[m.info.Defs[l.Label]] = &label{name: l.Label.Name}
		}
	}
	for _, s := range list {
		m.stmt(s)
	}
}

func (m *machine) stmt(s ast.Stmt) {
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.LabeledStmt:
		m.place(m.gotos[m.info.Defs[s.Label]])
		m.stmt(s.Stmt)
	case *ast.DeclStmt:
		m.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		m.assignment(s)
	default:
		if m.suspends[s] {
			m.flatten(s)
		} else if !isFallthrough(s) { // the next case follows in the list
			m.verbatim(s, m.copy(s))
		}
	}
}

// verbatim adds a statement that stays whole.
func (m *machine) verbatim(s ast.Stmt, c code) {
	if name := m.named[s]; name != "" {
		c = form("$:\n$$", text(name), line(s.Pos()), c)
	}
	m.add(&instr{pos: s.Pos(), code: c, final: !m.completes(s)})
}

// flatten lowers a statement that holds an await.
func (m *machine) flatten(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		m.block(s.List)
	case *ast.IfStmt:
		m.ifStmt(s)
	case *ast.ForStmt:
		m.forStmt(s)
	case *ast.RangeStmt:
		m.rangeStmt(s)
	case *ast.SwitchStmt:
		m.switchStmt(s)
	case *ast.TypeSwitchStmt:
		m.typeSwitchStmt(s)
	case *ast.SelectStmt:
		m.selectStmt(s)
	default:
		if e, ok := s.(*ast.ExprStmt); ok && m.asAwait(e.X) != nil {
			m.await(m.asAwait(e.X), make([]*variable, len(m.typesOf(e.X))))
			return
		}
		m.settle(operands(s)...)
		m.verbatim(s, m.copy(s))
	}
}

func (m *machine) assignment(s *ast.AssignStmt) {
	hidden := func(t types.Type) bool { return m.spell(t).hidden != nil }
	if s.Tok == token.DEFINE && len(s.Lhs) > len(s.Rhs) && slices.ContainsFunc(m.typesOf(s.Rhs[0]), hidden) {
		m.defineOneByOne(s.Lhs, s.Rhs[0])
		return
	}
	if call := m.asAwait(s.Rhs[0]); call != nil && len(s.Rhs) == 1 && s.Tok == token.DEFINE {
		m.defineByAwait(s.Lhs, call)
		return
	}
	m.settle(operands(s)...)
	if s.Tok == token.DEFINE || s.Tok == token.ASSIGN {
		m.assign(s.Pos(), s.Lhs, m.copyList(s.TokPos, s.Rhs))
	} else {
		m.verbatim(s, m.copy(s))
	}
}

// defineOneByOne lets a variable whose type has no name here be declared by :=,
// which cannot have a field on its left as well.
func (m *machine) defineOneByOne(targets []ast.Expr, e ast.Expr) {
	m.settle(e)
	var values []*variable
	for _, t := range m.typesOf(e) {
		values = append(values, m.temp("v", t, e.Pos()))
	}
	m.define(e.Pos(), m.copy(e), values...)
	for i, v := range values {
		m.assign(e.Pos(), targets[i:i+1], code{v})
	}
}

// defineByAwait polls straight into the new variables. One that exists already
// must not see the results of a pending poll.
func (m *machine) defineByAwait(targets []ast.Expr, call *ast.CallExpr) {
	into := make([]*variable, len(targets))
	var later []ast.Expr
	var values code
	for i, e := range targets {
		if obj := m.declaredBy(e); obj != nil && !m.addressed[obj] {
			into[i] = m.declare(obj)
		} else if !isBlank(e) {
			into[i] = m.temp(e.(*ast.Ident).Name, m.typesOf(call)[i], call.Pos())
			later, values = append(later, e), append(values, into[i])
		}
	}
	m.await(call, into)
	if later != nil {
		m.assign(call.Pos(), later, commas(values))
	}
}

func (m *machine) ifStmt(s *ast.IfStmt) {
	m.stmt(s.Init)
	m.settle(s.Cond)
	if !m.suspends[s.Body] && !m.suspends[s.Else] {
		c := form("if $ $", m.copy(s.Cond), m.copy(s.Body))
		if s.Else != nil {
			c = form("$ else $", c, m.copy(s.Else))
		}
		m.verbatim(s, c)
		return
	}
	otherwise, end := &label{name: "otherwise"}, &label{name: "endIf"}
	if s.Else == nil {
		otherwise = end
	}
	m.jumpIf(s.Cond.Pos(), m.not(s.Cond), otherwise)
	m.block(s.Body.List)
	if s.Else != nil {
		m.jump(end)
		m.place(otherwise)
		m.stmt(s.Else)
	}
	m.place(end)
}

// not negates a condition whose awaits are settled. The result may stand as an
// operand of && and ||; gofmt drops its outer parentheses where it can.
func (m *machine) not(e ast.Expr) code {
	e = ast.Unparen(e)
	if m.replaced[e] != nil {
		return form("!$", m.copy(e))
	}
	switch e := e.(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return form("($)", m.copy(e.X))
		}
	case *ast.BinaryExpr:
		op, gap := opposites[e.Op], m.lineBreak(e.OpPos, e.Y.Pos())
		switch {
		case isLogical(e):
			return form("($ $ $$)", m.not(e.X), op, gap, m.not(e.Y))
		case e.Op == token.EQL || e.Op == token.NEQ || isBasic(m.info.TypeOf(e.X), types.IsInteger|types.IsString): // no NaN
			return form("($ $ $$)", m.copy(e.X), op, gap, m.copy(e.Y))
		}
		return form("!($)", m.copy(e))
	}
	return form("(!$)", m.copy(e))
}

var opposites = map[token.Token]text{
	token.LAND: "||", token.LOR: "&&",
	token.EQL: "!=", token.NEQ: "==",
	token.LSS: ">=", token.GEQ: "<",
	token.GTR: "<=", token.LEQ: ">",
}
