package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"unicode"
)

// A slot is the field that holds an awaited future. Awaits of one type share
// a slot, since only one is under way at a time.
type slot struct {
	*variable
	nested bool // it holds the machine of a marked function
	pool   text // if not empty, the variable that lends it a machine for each call
}

func (m *machine) asAwait(e ast.Expr) *ast.CallExpr {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && m.awaits[call] {
		return call
	}
	return nil
}

// typesOf returns the type of each value of e.
func (m *machine) typesOf(e ast.Expr) (list []types.Type) {
	tuple, ok := m.info.TypeOf(e).(*types.Tuple)
	if !ok {
		return []types.Type{m.info.TypeOf(e)}
	}
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

// await lowers a call that can suspend. It declares the variables of into, one
// for each result; nil discards one.
func (m *machine) await(call *ast.CallExpr, into []*variable) {
	m.settle(operands(call)...)
	var s *slot
	var poll, pending code
	if m.kindOf(call) == callMarked {
		s = m.startMachine(call)
		poll, pending = form("$.Resume($)", s.variable, m.cx), form("$.Waiting()", s.variable)
	} else {
		if len(into) == 1 { // core.Do
			into = []*variable{nil, into[0]}
		}
		if into[1] == nil {
			into[1] = m.temp("err", errorType, call.Pos())
		}
		s, poll = m.startFuture(call)
		pending = form("$ == $.ErrPending", into[1], corePackage)
	}
	m.states, m.awaitAt = append(m.states, s), append(m.awaitAt, call.Pos())
	m.do(token.NoPos, form("$.state = $", m.self, number(len(m.states))))
	m.place(&label{name: "await", state: len(m.states)})
	in := m.add(&instr{pos: call.Pos(), code: poll})
	for _, v := range into {
		if v == nil {
			in.targets = append(in.targets, blank)
		} else {
			in.targets, in.declares = append(in.targets, written{v}), append(in.declares, v)
		}
	}
	m.do(token.NoPos, form("if $ {\n$return $, $.ErrPending\n}\n$.state = -1", pending,
		when(len(m.defers) > 0, form("$ = true\n", m.waiting)), m.value, corePackage, m.self))
	if s.pool != "" {
		m.do(token.NoPos, form("$.Put($)", s.pool, s.variable))
	}
	if holdsPointers(s.typ) && (!s.nested || isPointer(s.typ)) { // a machine empties itself
		m.do(token.NoPos, form("$ = $", written{s.variable}, m.zero(s.variable)))
	}
}

func (f *function) hasValue() bool { return f.sig.Results().Len() == 2 }

// startFuture stores the future of core.Await or core.Do, and returns the call that polls it.
func (m *machine) startFuture(call *ast.CallExpr) (s *slot, poll code) {
	args := m.info.Instances[nameIn(call.Fun)].TypeArgs
	value, stored := args.At(0), args.At(1)
	future, _ := types.Instantiate(nil, m.callee(call).Pkg().Scope().Lookup("Future").Type(), []types.Type{value}, false)
	assertion := code(nil)
	if !m.spell(stored).storable() {
		stored = future
	}
	if !m.spell(stored).storable() {
		stored, assertion = anyType, form(".($)", m.typeName(future, call.Pos(), "the result of this await"))
	}
	s = m.slotFor(stored, "future", false)
	m.do(call.Args[1].Pos(), form("$ = $", written{s.variable}, m.copy(call.Args[1])))
	return s, form("$$.Poll($)", s.variable, assertion, m.cx)
}

// startMachine stores the machine of a marked function. It is borrowed from a
// pool, so that a call takes space only while it is under way, or else held in
// place. Either way the inlined constructor allocates nothing. Only a generic
// machine that would contain itself is allocated.
func (m *machine) startMachine(call *ast.CallExpr) *slot {
	fn, name, stored := m.callee(call), nameIn(call.Fun), m.machineOf(call)
	if !m.spell(stored).storable() {
		m.refuse(call.Pos(), "%s is instantiated with a type that a field cannot have; declare the type at package level, "+
			"or await %[1]s%s(...) instead", name, constructorSuffix)
	}
	recursive := m.reaches(fn, map[*ast.FuncDecl]bool{})
	// A pool is a variable of the package, so its type cannot depend on type parameters.
	generic := len(m.typeParams()) > 0 && stored.(*types.Named).TypeArgs().Len() > 0
	pooled := !generic && (recursive || !m.awaitsOnly(stored))
	if recursive || pooled {
		stored = types.NewPointer(stored)
	}
	s := m.slotFor(stored, withInitial(name.Name, unicode.ToLower)+"Call", true)
	construct := form("$($$)", m.constructorOf(call.Fun), m.copyList(call.Lparen, call.Args[1:]), when(call.Ellipsis.IsValid(), text("...")))
	if !pooled {
		m.do(call.Pos(), form("$ = $$", written{s.variable}, when(!recursive, text("*")), construct))
		return s
	}
	if s.pool == "" {
		s.pool = text(m.names.fresh("_" + machineName(m.decl) + "_" + name.Name + "Pool"))
		m.pools = append(m.pools, s)
	}
	m.do(token.NoPos, form("$ = $.Get().($)", written{s.variable}, s.pool, m.spell(stored).code))
	m.do(call.Pos(), form("*$ = *$", s.variable, construct))
	return s
}

// awaitsOnly reports whether every await of the function runs a machine of type
// t. Such a machine is in use whenever the function waits, so a pool saves nothing.
func (m *machine) awaitsOnly(t types.Type) bool {
	for call := range m.awaits {
		if m.kindOf(call) != callMarked || !types.Identical(m.machineOf(call), t) {
			return false
		}
	}
	return true
}

// constructorOf turns f, x.f or f[T] into fFuture, x.fFuture or fFuture[T].
func (m *machine) constructorOf(e ast.Expr) code {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr, *ast.IndexListExpr:
		parts := operands(e)
		return form("$[$]", m.constructorOf(parts[0]), m.copyList(parts[0].End(), parts[1:]))
	case *ast.SelectorExpr:
		if m.info.Selections[e] != nil {
			m.checkPromotion(e)
		}
	}
	return code{m.copy(ast.Unparen(e)), text(constructorSuffix)}
}

// checkPromotion makes sure that x.fFuture is the constructor of x.f.
func (m *machine) checkPromotion(e *ast.SelectorExpr) {
	sel, name := m.info.Selections[e], e.Sel.Name+constructorSuffix
	_, path, _ := types.LookupFieldOrMethod(sel.Recv(), true, m.types, name)
	if len(path) == 0 || !slices.Equal(path[:len(path)-1], sel.Index()[:len(sel.Index())-1]) {
		m.refuse(e.Pos(), "another %s hides the constructor of this promoted method; name the embedded field", name)
	}
}

func (m *machine) slotFor(t types.Type, name string, nested bool) *slot {
	for _, s := range m.states {
		if s.nested == nested && types.Identical(s.typ, t) {
			return s
		}
	}
	return &slot{variable: m.field(name, t), nested: nested}
}

// field makes a variable that lives in the machine.
func (m *machine) field(name string, t types.Type) *variable {
	v := m.temp(name, t, m.decl.Pos())
	v.pinned = true
	return v
}

// settle runs the awaits in a list of operands, and whatever must come before
// the last of them, leaving expressions that can be copied.
func (m *machine) settle(list ...ast.Expr) {
	for last, e := range slices.Backward(list) {
		if m.suspends[e] {
			for _, earlier := range list[:last] {
				m.evaluate(earlier)
			}
			m.settleOne(e)
			return
		}
	}
}

func (m *machine) settleOne(e ast.Expr) {
	if call, ok := e.(*ast.CallExpr); ok && m.awaits[call] {
		var into []*variable
		for _, t := range m.typesOf(call) {
			into = append(into, m.temp("v", t, call.Pos()))
		}
		into[len(into)-1].name = "err"
		m.await(call, into)
		m.replaced[call] = commas(into)
	} else if b, ok := e.(*ast.BinaryExpr); ok && isLogical(b) && m.suspends[b.Y] {
		m.shortCircuit(b)
	} else {
		m.settle(operands(e)...)
	}
}

func (m *machine) shortCircuit(e *ast.BinaryExpr) {
	v, end := m.temp("cond", m.info.TypeOf(e), e.Pos()), &label{name: "decided"}
	m.settle(e.X)
	m.define(e.Pos(), m.copy(e.X), v).converts = true
	m.jumpIf(token.NoPos, code{when(e.Op == token.LAND, text("!")), v}, end)
	m.settle(e.Y)
	m.add(&instr{pos: e.Y.Pos(), targets: code{written{v}}, code: m.copy(e.Y)})
	m.place(end)
	m.replaced[e] = code{v}
}

// evaluate runs, ahead of a later await, the parts of e that Go runs in order.
func (m *machine) evaluate(e ast.Expr) {
	if tv := m.info.Types[e]; tv.Value != nil || tv.IsType() {
		return
	}
	if !m.isOrdered(e) {
		for _, part := range operands(e) {
			m.evaluate(part)
		}
		return
	}
	m.settle(e)
	if m.replaced[e] == nil {
		m.replaced[e] = code{m.save("operand", e)}
	}
}

// save evaluates e, whose awaits are settled, into a new variable.
func (m *machine) save(name string, e ast.Expr) *variable {
	v := m.temp(name, m.info.TypeOf(e), e.Pos())
	m.define(e.Pos(), m.copy(e), v).converts = m.mayBeUntyped(e)
	return v
}

// mayBeUntyped reports whether e could have taken its type from where it stands.
func (m *machine) mayBeUntyped(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return true
	case *ast.UnaryExpr:
		return e.Op != token.AND && e.Op != token.ARROW
	}
	return m.info.Types[e].Value != nil
}

// isOrdered reports whether e is evaluated in its turn. The specification says
// so of calls, receives and logical operators. It leaves the rest open, and
// there this follows the compiler, which reads plain operands last.
func (m *machine) isOrdered(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.CallExpr:
		if m.info.Types[e.Fun].IsType() {
			return is[*types.Slice](coreType(m.info.TypeOf(e))) && isBasic(m.info.TypeOf(e.Args[0]), types.IsString)
		}
		return true
	case *ast.UnaryExpr:
		return e.Op == token.ARROW
	case *ast.BinaryExpr:
		return isLogical(e)
	case *ast.SliceExpr, *ast.TypeAssertExpr:
		return true
	}
	return false
}

func isLogical(e *ast.BinaryExpr) bool { return e.Op == token.LAND || e.Op == token.LOR }

// operands returns the expressions that a simple statement or an expression
// evaluates, in source order.
func operands(n ast.Node) (list []ast.Expr) {
	switch n := n.(type) {
	case *ast.FuncLit:
		return nil
	case *ast.GoStmt:
		return operands(n.Call)
	case *ast.DeferStmt:
		return operands(n.Call)
	}
	ast.Inspect(n, func(child ast.Node) bool {
		if e, ok := child.(ast.Expr); ok && child != n {
			list = append(list, e)
		}
		return child == n
	})
	return list
}
