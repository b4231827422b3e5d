package main

import (
	"go/ast"
	"go/types"
	"slices"
)

type callKind int

// The kinds from callAwait on can suspend.
const (
	callPlain   callKind = iota
	callContext          // co.Context()
	callErr              // co.Err()
	callAwait            // core.Await or core.Do
	callMarked           // of a marked function
)

func (f *function) co() types.Object { return f.sig.Params().At(0) }

func (f *function) isCo(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && f.info.Uses[id] == f.co()
}

func (f *function) takesCo(call *ast.CallExpr) bool {
	return len(call.Args) > 0 && f.isCo(call.Args[0])
}

func (f *function) kindOf(call *ast.CallExpr) callKind {
	fn := f.callee(call)
	if fn == nil {
		return callPlain
	}
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	switch name := fn.FullName(); {
	case f.marked[fn.Pos()] != nil:
		return callMarked
	case name == corePath+".Await" || name == corePath+".Do":
		return callAwait
	case fn.Name() == "Context" && sel != nil && f.isCo(sel.X):
		return callContext
	case fn.Name() == "Err" && sel != nil && f.isCo(sel.X):
		return callErr
	}
	return callPlain
}

// callee returns the function or method that a call names, or nil.
func (p *pkg) callee(call *ast.CallExpr) *types.Func {
	fn, _ := p.info.Uses[nameIn(call.Fun)].(*types.Func)
	return fn
}

// nameIn returns the f of f, x.f or f[T], or nil.
func nameIn(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return nameIn(e.X)
	case *ast.IndexListExpr:
		return nameIn(e.X)
	}
	return nil
}

// builtin returns the name of the built-in function that is called, or "".
func (p *pkg) builtin(call *ast.CallExpr) string {
	if b, ok := p.info.Uses[nameIn(call.Fun)].(*types.Builtin); ok {
		return b.Name()
	}
	return ""
}

// isCorePointer reports whether t points to the named type of package core.
func isCorePointer(t types.Type, name string) bool {
	ptr, ok := types.Unalias(t).(*types.Pointer)
	if !ok {
		return false
	}
	named, ok := types.Unalias(ptr.Elem()).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == corePath
}

// typeParams returns those of the machine: the receiver's, then the function's own.
func (f *function) typeParams() []*types.TypeParam {
	return append(slices.Collect(f.sig.RecvTypeParams().TypeParams()), f.ownTypeParams()...)
}

func (f *function) ownTypeParams() []*types.TypeParam {
	return slices.Collect(f.sig.TypeParams().TypeParams())
}

// machineOf returns the type of the machine that a call of a marked function runs.
func (f *function) machineOf(call *ast.CallExpr) types.Type {
	fn := f.callee(call)
	machine := fn.Pkg().Scope().Lookup(machineName(f.marked[fn.Pos()])).Type()
	var args []types.Type
	if recv := fn.Signature().Recv(); recv != nil {
		args = slices.Collect(types.Unalias(pointee(recv.Type())).(*types.Named).TypeArgs().Types())
	}
	args = slices.AppendSeq(args, f.info.Instances[nameIn(call.Fun)].TypeArgs.Types())
	if len(args) > 0 {
		machine, _ = types.Instantiate(nil, machine, args, false) // only validation fails
	}
	return machine
}

// reaches reports whether the machine of from would contain f's. Imports have
// no cycles, so only this package matters.
func (f *function) reaches(from *types.Func, seen map[*ast.FuncDecl]bool) bool {
	decl := f.marked[from.Pos()]
	if decl == f.decl {
		return true
	}
	if decl == nil || decl.Body == nil || from.Pkg() != f.types || seen[decl] {
		return false
	}
	seen[decl] = true
	for n := range ast.Preorder(decl.Body) {
		if call, ok := n.(*ast.CallExpr); ok && f.callee(call) != nil && f.reaches(f.callee(call), seen) {
			return true
		}
	}
	return false
}
