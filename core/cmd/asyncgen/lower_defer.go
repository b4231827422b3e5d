package main

import (
	"go/ast"
	"go/types"
)

// A deferred is the call of a defer statement, split into what the statement
// evaluates and the call that is replayed when the function ends.
type deferred struct {
	call   code
	saved  []*variable // what call needs
	values code        // for saved
	before code        // a statement that comes before values are saved
	check  code        // and one that comes after
}

// A replay is a defer statement that unwinding runs if its flag is set.
type replay struct {
	flag *variable
	stmt code
}

// deferStmt returns code that records a defer. A defer that runs at most once
// costs a flag, and fields for operands that could change. Any other, and all
// after it, push a closure that replays them.
func (m *machine) deferStmt(s *ast.DeferStmt) code {
	once := !m.defers[s] && !m.hasGoto && m.stacked == nil && m.fitsFields(s.Call)
	d := &deferred{}
	d.call = form("$defer $($$)", line(s.Pos()), m.deferredFunc(d, s.Call, once), m.deferredArgs(d, s.Call, once),
		when(s.Call.Ellipsis.IsValid(), text("...")))
	if once {
		return m.flagDefer(d)
	}
	return m.pushDefer(s, d)
}

func (m *machine) flagDefer(d *deferred) code {
	var targets code
	for _, v := range d.saved {
		targets = append(targets, written{v})
	}
	for _, v := range d.call.variables() {
		v.pinned = true
	}
	flag := m.field("deferred", boolType)
	m.replays = append(m.replays, replay{flag, d.call})
	return form("$$$ = true", when(targets != nil, form("$ = $\n", commas(targets), commas(d.values))), d.check, written{flag})
}

// pushDefer wraps the rest of the unwinding, not the call: recover works only
// in a function that defer calls directly.
func (m *machine) pushDefer(s *ast.DeferStmt, d *deferred) code {
	if m.stacked == nil {
		thunk := types.NewSignatureType(nil, nil, nil, nil, nil, false)
		wrapper := types.NewSignatureType(nil, nil, nil, types.NewTuple(types.NewParam(0, nil, "", thunk)), nil, false)
		m.stacked = m.field("defers", types.NewSlice(wrapper))
	}
	var targets code
	for _, v := range d.saved {
		targets = append(targets, text(v.name))
	}
	rest := text(m.names.fresh("rest"))
	return form("{\n$$$ = append($, func($ func()) {\n$\n$()\n})\n}", d.before,
		when(targets != nil, form("$$ := $\n", line(s.Pos()), commas(targets), commas(d.values))), written{m.stacked}, m.stacked, rest, d.call, rest)
}

// fitsFields reports whether a method other than Poll can replay the call.
func (m *machine) fitsFields(call *ast.CallExpr) bool {
	list := call.Args
	if m.isStatic(call.Fun) || m.deferredLit(call) != nil {
		if !m.seesOnlyFields(call.Fun) {
			return false
		}
	} else if sel := m.lateMethod(call); sel != nil {
		list = append([]ast.Expr{sel.X}, list...)
	} else {
		list = append([]ast.Expr{call.Fun}, list...)
	}
	for _, e := range list {
		if m.isStatic(e) && !m.seesOnlyFields(e) || len(m.typesOf(e)) > 1 || !m.isStatic(e) && !m.spell(m.info.TypeOf(e)).storable() {
			return false
		}
	}
	return true
}

// seesOnlyFields reports whether all that e takes from the function can be in a field.
func (m *machine) seesOnlyFields(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		id, _ := n.(*ast.Ident)
		obj := m.info.Uses[id]
		if obj == nil || obj == m.co() || !m.isLocal(obj) || obj.Pos() >= e.Pos() || obj.Pos() < m.decl.Body.Pos() {
			continue
		}
		if m.byObject[obj] == nil || !m.spell(obj.Type()).storable() {
			return false
		}
	}
	return true
}

// isStatic reports whether e means the same whenever it is evaluated: it is a
// constant, nil, or the name of a function.
func (m *machine) isStatic(e ast.Expr) bool {
	tv := m.info.Types[e]
	fn, ok := m.info.Uses[nameIn(e)].(*types.Func)
	return tv.Value != nil || tv.IsNil() || tv.IsBuiltin() || ok && fn.Signature().Recv() == nil
}

func (m *machine) deferredLit(call *ast.CallExpr) *ast.FuncLit {
	lit, _ := ast.Unparen(call.Fun).(*ast.FuncLit)
	return lit
}

// lateMethod returns the x.f of a call that needs only x, or its address, to be
// saved. Any other method is saved as a method value, which allocates.
func (m *machine) lateMethod(call *ast.CallExpr) *ast.SelectorExpr {
	e, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	sel := m.info.Selections[e]
	if sel == nil || sel.Kind() != types.MethodVal || embedsPointer(sel) || is[*types.TypeParam](types.Unalias(sel.Recv())) {
		return nil
	}
	if isPointer(sel.Recv()) && !hasPointerReceiver(sel) {
		return nil // defer copies what x points to
	}
	return e
}

func (m *machine) deferredFunc(d *deferred, call *ast.CallExpr, once bool) code {
	if lit := m.deferredLit(call); lit != nil && once {
		return m.copyReplayed(lit)
	}
	e := m.lateMethod(call)
	if e == nil || !once {
		return m.deferredOperand(d, call.Fun, once)
	}
	sel := m.info.Selections[e]
	var recv code
	if hasPointerReceiver(sel) && !isPointer(sel.Recv()) {
		recv = m.keep(d, types.NewPointer(sel.Recv()), form("&$", m.copy(e.X)), once)
	} else {
		recv = m.deferredOperand(d, e.X, once)
	}
	method := form("$.$", recv, text(e.Sel.Name))
	if types.IsInterface(sel.Recv()) || len(sel.Index()) > 1 {
		d.check = form("_ = $\n", method) // a nil receiver panics at the defer statement
	}
	return method
}

func (m *machine) deferredArgs(d *deferred, call *ast.CallExpr, once bool) code {
	var args code
	for _, e := range call.Args {
		list := m.typesOf(e)
		if len(list) == 1 {
			args = append(args, m.deferredOperand(d, e, once))
			continue
		}
		if d.saved != nil { // the function, which cannot share an assignment with a call of several results
			d.before = form("$$ := $\n", line(call.Pos()), text(d.saved[0].name), d.values)
			d.saved, d.values = nil, nil
		}
		for _, t := range list {
			args = append(args, m.keep(d, t, nil, once))
		}
		d.values = code{m.copy(e)}
	}
	return commas(args)
}

func (m *machine) deferredOperand(d *deferred, e ast.Expr, once bool) code {
	if m.isStatic(e) || once && m.unchanging(e) != nil {
		return m.copy(e)
	}
	t, value := types.Default(m.info.TypeOf(e)), m.copyInstantiated(e)
	if !once && m.mayBeUntyped(e) {
		value = form("$($)", m.typeName(t, e.Pos(), "this argument"), value)
	}
	return m.keep(d, t, value, once)
}

// copyInstantiated copies e. If that is a generic method, it spells out the type
// arguments, since a saved method value has no call to infer them from.
func (m *machine) copyInstantiated(e ast.Expr) code {
	inferred := m.info.Instances[nameIn(e)].TypeArgs
	if inferred.Len() == 0 {
		return m.copy(e)
	}
	method := ast.Unparen(e)
	if _, bare := method.(*ast.SelectorExpr); !bare {
		method = operands(method)[0]
	}
	var args code
	for t := range inferred.Types() {
		args = append(args, m.typeName(t, e.Pos(), "this type argument"))
	}
	return form("$[$]", m.copy(method), commas(args))
}

// keep saves a value for the replay: in a field, or in a local that the pushed closure captures.
func (m *machine) keep(d *deferred, t types.Type, value code, once bool) code {
	d.values = append(d.values, value)
	if once {
		d.saved = append(d.saved, m.field("saved", t))
		return code{d.saved[len(d.saved)-1]}
	}
	name := m.names.fresh("saved")
	d.saved = append(d.saved, &variable{name: name})
	return code{text(name)}
}
