package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
)

// A function is a marked function, and what the passes know of its source.
type function struct {
	*pkg
	src   *source
	decl  *ast.FuncDecl
	obj   *types.Func
	sig   *types.Signature
	found *problems
	facts
}

func (f *function) refuse(at token.Pos, format string, args ...any) {
	f.found.add(f.fset.Position(at), format, args...)
}

// checkFile returns the marked functions of src, and adds to found whatever in
// them the later passes could not compile faithfully.
func checkFile(p *pkg, src *source, found *problems) (funcs []*function) {
	for _, c := range src.stray {
		if at := p.fset.Position(c.Pos()); isMark(c) {
			found.add(at, "//%s marks nothing; put it directly above a function or method declaration", directive)
		} else {
			found.add(at, "unknown directive; the only one is //%s", directive)
		}
	}
	for _, decl := range src.marked {
		obj, ok := p.info.Defs[decl.Name].(*types.Func)
		if !ok {
			continue
		}
		f := &function{pkg: p, src: src, decl: decl, obj: obj, sig: obj.Signature(), found: found}
		if !f.checkSignature() {
			continue
		}
		if f.checkNames(); len(p.problems) == 0 {
			f.gatherFacts()
			f.checkBody()
			funcs = append(funcs, f)
		}
	}
	return funcs
}

func (f *function) checkSignature() bool {
	params, results := f.sig.Params(), f.sig.Results()
	at, n := f.decl.Name.Pos(), results.Len()
	switch v := f.info.FileVersions[f.src.file]; {
	case f.decl.Body == nil || f.obj.Name() == "_":
		f.refuse(at, "a marked function needs a name and a body")
	case params.Len() == 0 || !isCorePointer(params.At(0).Type(), "Co"):
		f.refuse(at, "the first parameter of a marked function must be a *core.Co")
	case slices.ContainsFunc(slices.Collect(params.Variables())[1:], func(v *types.Var) bool { return isCorePointer(v.Type(), "Co") }):
		f.refuse(at, "a marked function can await through one *core.Co only; remove the others")
	case n == 0 || n > 2 || !types.Identical(results.At(n-1).Type(), errorType):
		f.refuse(at, "a marked function must return (T, error) or error; put several values in a struct")
	case slices.ContainsFunc(f.typeParams(), func(t *types.TypeParam) bool { return t.Obj().Name() == "_" }):
		f.refuse(at, "the future's type needs every type parameter; give _ a name")
	case v != "" && version.Compare(v, "go1.26") < 0:
		f.refuse(at, "this file is compiled as %s, and generated code needs go1.26; raise or remove the version in its //go:build line", v)
	case slices.ContainsFunc(f.src.file.Imports, func(s *ast.ImportSpec) bool { return s.Path.Value == `"C"` }):
		f.refuse(at, "asyncgen cannot see the types of cgo; move this function to a file that does not import \"C\"")
	default:
		return true
	}
	return false
}

// checkNames refuses a package that has taken a name that the output needs.
func (f *function) checkNames() {
	scope, name := f.types.Scope(), f.obj.Name()+constructorSuffix
	constructor := scope.Lookup(name)
	if recv := f.sig.Recv(); recv != nil {
		constructor, _, _ = types.LookupFieldOrMethod(recv.Type(), true, f.types, name)
	}
	for _, obj := range []types.Object{constructor, scope.Lookup(machineName(f.decl))} {
		if obj != nil && f.fset.File(obj.Pos()).Name() != f.src.outputPath() {
			f.refuse(obj.Pos(), "%s is generated for %s; rename one of the two", obj.Name(), f.obj.Name())
		}
	}
	for _, name := range types.Universe.Names() {
		_, isType := types.Universe.Lookup(name).(*types.TypeName)
		needed := isType || slices.Contains([]string{"append", "false", "len", "new", "nil", "panic", "recover", "true"}, name)
		if obj := scope.Lookup(name); obj != nil && needed {
			f.refuse(obj.Pos(), "generated code needs the predeclared %s; rename this one", name)
		}
	}
}

func (f *function) checkBody() {
	ast.PreorderStack(f.decl.Body, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			if f.info.Uses[n] == f.co() {
				f.checkUseOfCo(n, stack)
			}
		case *ast.SelectorExpr:
			if f.info.Uses[n.Sel] == nil {
				f.refuse(n.Pos(), "the type of %s is unknown; fix the package that declares it", f.src.textOf(n.X))
			}
		case *ast.CallExpr:
			if f.kindOf(n) >= callAwait && !f.takesCo(n) && len(closures(stack)) == 0 {
				f.refuse(n.Pos(), "this call must be given the function's own co, by name, as its first argument")
			}
		case *ast.BranchStmt:
			if n.Tok == token.GOTO && len(closures(stack)) == 0 {
				f.checkGoto(n)
			}
		case *ast.DeferStmt:
			if f.builtin(n.Call) == "recover" && len(closures(stack)) == 0 {
				f.refuse(n.Pos(), "defer recover() stops no panic; write defer func() { recover() }()")
			}
		}
		return true
	})
}

// checkUseOfCo allows co only where generated code, which has none, can do without.
func (f *function) checkUseOfCo(co *ast.Ident, stack []ast.Node) {
	var call *ast.CallExpr
	for call == nil && len(stack) > 0 {
		call, _ = stack[len(stack)-1].(*ast.CallExpr)
		stack = stack[:len(stack)-1]
	}
	switch {
	case call != nil && (f.kindOf(call) == callContext || f.kindOf(call) == callErr) && call.Fun.End() > co.Pos():
		f.checkMethodOfCo(call, stack)
	case call != nil && f.takesCo(call) && ast.Unparen(call.Args[0]) == co && f.kindOf(call) >= callAwait:
		f.checkAwait(call, stack)
	case call != nil && slices.Contains(call.Args, ast.Expr(co)):
		f.refuse(co.Pos(), "%s is handed to %s, which is not a direct call of a marked function with %[1]s first; "+
			"mark it //%[3]s, or pass %[1]s.Context() if it does not await", co, f.src.textOf(call.Fun), directive)
	default:
		f.refuse(co.Pos(), "%s cannot be stored or compared, since generated code has none; "+
			"use it only in core.Await, core.Do, %[1]s.Context(), %[1]s.Err() and calls of marked functions", co)
	}
}

func (f *function) checkMethodOfCo(call *ast.CallExpr, stack []ast.Node) {
	switch stack[len(stack)-1].(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
		f.refuse(call.Pos(), "%s has no effect; remove it", f.src.textOf(call))
	}
	if lits := closures(stack); len(lits) > 1 || len(lits) == 1 && !f.deferredLits[lits[0]] {
		instead := "call it outside and capture the result"
		if f.kindOf(call) == callErr {
			instead = "call it directly in a defer func() { ... }(), and pass the result on"
		}
		f.refuse(call.Pos(), "%s is inside a closure that may outlive the poll; %s", f.src.textOf(call), instead)
	}
}

func (f *function) checkAwait(call *ast.CallExpr, stack []ast.Node) {
	refuse := func(where, instead string) {
		f.refuse(call.Pos(), "cannot await %s; %s", where, instead)
	}
	const deferred = "in a deferred call, which also runs when the future is cancelled"
	const beforeReturn = "await before returning, or spawn a task from the defer"
	within := func(n ast.Node) bool { return n != nil && n.Pos() <= call.Pos() && call.End() <= n.End() }
	for _, outer := range slices.Backward(stack) {
		switch n := outer.(type) {
		case *ast.FuncLit:
			if f.deferredLits[n] {
				refuse(deferred, beforeReturn)
			} else {
				refuse("inside a closure", "make the closure a marked function, or give it a co of its own with core.Async")
			}
			return
		case *ast.DeferStmt:
			if n.Call == call {
				refuse(deferred, beforeReturn)
			}
		case *ast.GoStmt:
			if n.Call == call {
				refuse("in a go statement", "pass the future to core.Spawn")
			}
		case *ast.CommClause:
			if within(n.Comm) {
				refuse("in the case of a select", "await into a variable before the select")
			}
		case *ast.RangeStmt:
			switch coreType(f.info.TypeOf(n.X)).(type) {
			case nil:
				refuse("in a range over a type parameter of several underlying types", "convert the operand to one of them")
			case *types.Signature:
				if !within(n.X) {
					refuse("in a range over a function, whose body is a closure", "range over slices.Collect of it, or use iter.Pull")
				}
			}
			if within(n.Key) || within(n.Value) {
				refuse("on the left of a range clause", "assign in the loop's body")
			}
		case ast.Expr:
			if f.info.Types[n].Value != nil {
				refuse("in a constant expression, which is not evaluated", "await into a variable first")
			}
		}
	}
}

func (f *function) checkGoto(jump *ast.BranchStmt) {
	from, to := jump.Pos(), f.info.Uses[jump.Label].Pos()
	for call := range f.awaits {
		if min(from, to) < call.Pos() && call.Pos() < max(from, to) {
			f.refuse(from, "goto %s jumps across an await; use a loop with a labelled break or continue", jump.Label)
			return
		}
	}
}

// closures returns the function literals in a stack of nodes, outermost first.
func closures(stack []ast.Node) (lits []*ast.FuncLit) {
	for _, n := range stack {
		if lit, ok := n.(*ast.FuncLit); ok {
			lits = append(lits, lit)
		}
	}
	return lits
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}
