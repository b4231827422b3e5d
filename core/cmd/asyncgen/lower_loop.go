package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// loop lowers the frame that all loops share. The head jumps to end when the loop is over.
func (m *machine) loop(s ast.Stmt, body *ast.BlockStmt, head func(end *label), post func()) {
	top, next, end := &label{name: "loop"}, &label{name: "next"}, &label{name: "endLoop"}
	m.exits[s] = exits{onBreak: end, onContinue: next}
	m.place(top)
	head(end)
	m.block(body.List)
	m.place(next)
	post()
	m.jump(top)
	m.place(end)
}

func (m *machine) forStmt(s *ast.ForStmt) {
	m.stmt(s.Init)
	m.loop(s, s.Body, func(end *label) {
		if s.Cond != nil {
			m.settle(s.Cond)
			m.jumpIf(s.Cond.Pos(), m.not(s.Cond), end)
		}
	}, func() {
		if init, ok := s.Init.(*ast.AssignStmt); ok {
			for _, e := range init.Lhs {
				if v := m.byObject[m.declaredBy(e)]; v != nil { // each iteration has its own
					m.add(&instr{targets: code{written{v}}, renews: true})
				}
			}
		}
		m.stmt(s.Post)
	})
}

func (m *machine) rangeStmt(s *ast.RangeStmt) {
	m.settle(s.X)
	if !m.suspends[s.Body] {
		m.verbatim(s, m.copy(s))
		return
	}
	switch t := pointee(coreType(m.info.TypeOf(s.X))).Underlying().(type) {
	case *types.Array:
		m.rangeArray(s)
	case *types.Slice:
		x := m.fixed("items", s.X)
		m.rangeCount(s, intType, form("len($)", x), x)
	case *types.Map:
		m.rangeMap(s, t)
	case *types.Chan:
		m.rangeChan(s, t)
	default:
		if isBasic(t, types.IsString) {
			m.rangeString(s)
		} else {
			m.rangeCount(s, m.info.TypeOf(s.X), m.fixed("count", s.X), nil)
		}
	}
}

// fixed evaluates e, and returns code that keeps its value.
func (m *machine) fixed(name string, e ast.Expr) code {
	if m.info.Types[e].Value != nil || m.unchanging(e) != nil {
		return m.copy(e)
	}
	return code{m.save(name, e)}
}

// unchanging returns the variable that e names, if nothing can assign to it.
func (m *machine) unchanging(e ast.Expr) *variable {
	id, _ := ast.Unparen(e).(*ast.Ident)
	if obj := m.info.Uses[id]; !m.mutated[obj] && !m.addressed[obj] {
		return m.byObject[obj]
	}
	return nil
}

func wanted(e ast.Expr) bool { return e != nil && !isBlank(e) }

// iterate gives the iteration variables their values, unless those are nil.
func (m *machine) iterate(s *ast.RangeStmt, key, value code) {
	var targets []ast.Expr
	var values code
	if wanted(s.Key) && key != nil {
		targets, values = append(targets, s.Key), append(values, key)
	}
	if wanted(s.Value) {
		targets, values = append(targets, s.Value), append(values, value)
	}
	if targets != nil {
		m.assign(s.Pos(), targets, commas(values))
	}
}

// rangeCount counts up to limit, and takes the values from items.
func (m *machine) rangeCount(s *ast.RangeStmt, counter types.Type, limit, items code) {
	var i *variable
	var key code
	if obj := m.declaredBy(s.Key); obj != nil && !m.mutated[obj] && !m.addressed[obj] && !m.spell(counter).local {
		i = m.declare(obj) // closures copy a variable that the user never changes, unless it is boxed
	} else {
		i = m.temp("index", counter, s.Pos())
		key = code{i}
	}
	m.define(token.NoPos, nil, i)
	m.loop(s, s.Body, func(end *label) {
		m.jumpIf(s.Pos(), form("$ >= $", i, limit), end)
		m.iterate(s, key, form("$[$]", items, i))
	}, func() { m.do(token.NoPos, form("$++", i)) })
}

// rangeArray leaves the length to len, since it may differ between platforms.
func (m *machine) rangeArray(s *ast.RangeStmt) {
	if wanted(s.Value) {
		items := m.fixed("items", s.X)
		m.rangeCount(s, intType, form("len($)", items), items)
		return
	}
	count := m.temp("count", intType, s.Pos())
	m.define(s.X.Pos(), form("len($)", m.copy(s.X)), count) // evaluates the operand exactly when range does
	m.rangeCount(s, intType, code{count}, nil)
}

func (m *machine) rangeString(s *ast.RangeStmt) {
	x := m.temp("str", types.Typ[types.String], s.Pos())
	if types.Identical(types.Default(m.info.TypeOf(s.X)), x.typ) {
		m.define(s.X.Pos(), m.copy(s.X), x)
	} else {
		m.define(s.X.Pos(), form("string($)", m.copy(s.X)), x)
	}
	offset := m.temp("offset", intType, s.Pos())
	m.define(token.NoPos, nil, offset)
	m.loop(s, s.Body, func(end *label) {
		m.jumpIf(s.Pos(), form("$ >= len($)", offset, x), end)
		r, size := m.temp("r", types.Typ[types.Rune], s.Pos()), m.temp("size", intType, s.Pos())
		m.define(s.Pos(), form("$.DecodeRuneInString($[$:])", imported{"unicode/utf8", "utf8"}, x, offset), r, size)
		m.iterate(s, code{offset}, code{r})
		m.do(token.NoPos, form("$ += $", offset, size))
	}, func() {})
}

// rangeMap uses reflect's iterator, the only one that can be set aside, and
// that treats entries added or removed meanwhile as range does.
func (m *machine) rangeMap(s *ast.RangeStmt, t *types.Map) {
	reflect, err := m.Import("reflect")
	if err != nil {
		m.refuse(s.Pos(), "cannot load package reflect: %v", err)
		return
	}
	entries := m.temp("entries", types.NewPointer(reflect.Scope().Lookup("MapIter").Type()), s.Pos())
	m.define(s.X.Pos(), form("$.ValueOf($).MapRange()", importOf(reflect), m.copy(s.X)), entries)
	part := func(e ast.Expr, method text, t types.Type) code {
		if !wanted(e) {
			return nil
		}
		v := m.temp("part", t, e.Pos())
		in := m.define(s.Pos(), form("$.TypeAssert[$]($.$())", importOf(reflect), m.typeName(t, e.Pos(), m.src.textOf(e)), entries, method), v)
		in.targets = append(in.targets, blank) // false only for a nil interface
		return code{v}
	}
	m.loop(s, s.Body, func(end *label) {
		m.jumpIf(s.Pos(), form("!$.Next()", entries), end)
		m.iterate(s, part(s.Key, "Key", t.Key()), part(s.Value, "Value", t.Elem()))
	}, func() {})
}

func (m *machine) rangeChan(s *ast.RangeStmt, t *types.Chan) {
	x := m.fixed("ch", s.X)
	m.loop(s, s.Body, func(end *label) {
		v, ok := m.temp("v", t.Elem(), s.Pos()), m.temp("ok", boolType, s.Pos())
		m.define(s.Pos(), form("<-$", x), v, ok)
		m.jumpIf(token.NoPos, form("!$", ok), end)
		m.iterate(s, code{v}, nil)
	}, func() {})
}
