package main

import (
	"go/types"
	"slices"
)

var (
	errorType = types.Universe.Lookup("error").Type()
	anyType   = types.Universe.Lookup("any").Type()
	boolType  = types.Typ[types.Bool]
	intType   = types.Typ[types.Int]
)

// coreType returns the underlying type of t or, for a type parameter, the one
// that all its terms share. It returns nil if there is none.
func coreType(t types.Type) types.Type {
	if _, ok := types.Unalias(t).(*types.TypeParam); !ok {
		return t.Underlying()
	}
	list := terms(t)
	if len(list) == 0 || slices.ContainsFunc(list, func(u types.Type) bool { return !types.Identical(u, list[0]) }) {
		return nil
	}
	return list[0]
}

// terms lists the underlying types that a constraint mentions.
func terms(t types.Type) (list []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			list = append(list, terms(embedded)...)
		}
	case *types.Union:
		for term := range u.Terms() {
			list = append(list, terms(term.Type())...)
		}
	default:
		list = append(list, u)
	}
	return list
}

func mayBeArray(t types.Type) bool {
	return t != nil && slices.ContainsFunc(terms(t), is[*types.Array])
}

func is[T types.Type](t types.Type) bool {
	_, ok := t.(T)
	return ok
}

func isPointer(t types.Type) bool { return is[*types.Pointer](t.Underlying()) }

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		return ptr.Elem()
	}
	return t
}

func hasPointerReceiver(sel *types.Selection) bool {
	return isPointer(sel.Obj().(*types.Func).Signature().Recv().Type())
}

// embedsPointer reports whether a method is promoted through an embedded pointer.
func embedsPointer(sel *types.Selection) bool {
	t, path := pointee(sel.Recv()), sel.Index()
	for _, i := range path[:len(path)-1] {
		if t = t.Underlying().(*types.Struct).Field(i).Type(); isPointer(t) {
			return true
		}
	}
	return false
}

// holdsPointers reports whether a value of type t can keep memory alive.
func holdsPointers(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsBoolean|types.IsNumeric) == 0
	case *types.Array:
		return holdsPointers(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(v *types.Var) bool { return holdsPointers(v.Type()) })
	}
	return true
}

// alignment is that of a 64-bit platform, whichever the target is, so that the
// order of fields is the same everywhere.
func alignment(t types.Type) int64 {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return types.SizesFor("gc", "amd64").Alignof(u)
	case *types.Array:
		return alignment(u.Elem())
	case *types.Struct:
		align := int64(1)
		for field := range u.Fields() {
			align = max(align, alignment(field.Type()))
		}
		return align
	}
	return 8
}

func isBasic(t types.Type, kinds types.BasicInfo) bool {
	basic, ok := coreType(t).(*types.Basic)
	return ok && basic.Info()&kinds != 0
}
