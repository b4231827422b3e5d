package analyzers

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

const (
	corePath   = "github.com/rouse-rt/rouse/core"
	futurePath = corePath + "/future"

	coType      = corePath + ".Co"
	contextType = corePath + ".Context"
)

// typeName returns "path.Name" for a named type or a pointer to one, or "".
func typeName(t types.Type) string {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		t = ptr.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
}

func pointsTo(t types.Type, name string) bool { return is[*types.Pointer](t) && typeName(t) == name }

// is reports whether the underlying type of t is a T.
func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

// isFuture reports whether t has the Poll method of a core.Future.
func isFuture(t types.Type) bool {
	if t == nil {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, "Poll")
	poll, ok := method.(*types.Func)
	if !ok {
		return false
	}
	sig := poll.Signature()
	return sig.Params().Len() == 1 && sig.Results().Len() == 2 && pointsTo(sig.Params().At(0).Type(), contextType)
}

// callee returns the function, variable or built-in that a call names, or nil.
func (p *pass) callee(call *ast.CallExpr) types.Object { return typeutil.Callee(p.TypesInfo, call) }

// funcName returns "path.Func" or "path.Type.Method" for a function, or "". A
// promoted method has the name that it was declared with.
func funcName(obj types.Object) string {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Pkg() == nil {
		return ""
	}
	if recv := fn.Signature().Recv(); recv != nil {
		return typeName(recv.Type()) + "." + fn.Name()
	}
	return fn.Pkg().Path() + "." + fn.Name()
}

func (p *pass) calleeName(call *ast.CallExpr) string { return funcName(p.callee(call)) }

// builtin returns the name of the built-in function that is called, or "".
func (p *pass) builtin(call *ast.CallExpr) string {
	if b, ok := p.callee(call).(*types.Builtin); ok {
		return b.Name()
	}
	return ""
}

// receiver returns the x of a call x.f(), or nil.
func receiver(call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return sel.X
	}
	return nil
}
