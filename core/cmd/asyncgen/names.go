package main

import (
	"go/ast"
	"go/types"
	"maps"
	"strconv"
	"strings"
)

// names hands out the identifiers of one generated function. Flattening merges
// scopes, so variables that shadowed each other need different names.
type names struct {
	scope    *types.Scope    // the package's
	written  map[string]bool // every identifier in the source function
	reserved map[string]bool // what the function, or generated code, takes from outside
	taken    map[string]bool
}

func newNames(f *function) *names {
	n := &names{scope: f.types.Scope(), written: map[string]bool{}, reserved: map[string]bool{}, taken: map[string]bool{}}
	for node := range ast.Preorder(f.decl) {
		if id, ok := node.(*ast.Ident); ok {
			n.written[id.Name] = true
			if obj := f.info.Uses[id]; obj != nil && obj.Parent() == n.scope {
				n.reserved[id.Name] = true
			}
		}
	}
	for _, spec := range f.src.file.Imports {
		if name := f.info.PkgNameOf(spec); name != nil && name.Name() != "_" {
			n.reserved[name.Name()] = true
		}
	}
	if f.sig.Recv() == nil {
		n.reserved[f.obj.Name()] = true
	}
	for _, param := range f.typeParams() {
		n.reserved[param.Obj().Name()] = true
	}
	for _, member := range []string{"Poll", "Resume", "Waiting", "Cancel", "Describe", "finish", "unwind", "cancelErr", "nested", "state"} {
		n.taken[member] = true
	}
	return n
}

// shadows reports whether a local of this name could hide what generated code needs.
func (n *names) shadows(name string) bool {
	obj := n.scope.Lookup(name)
	_, isType := obj.(*types.TypeName)
	return n.reserved[name] || isType || obj != nil && strings.HasSuffix(name, constructorSuffix) || types.Universe.Lookup(name) != nil
}

// claim returns name if it is free, and else a fresh one like it.
func (n *names) claim(name string) string {
	if n.taken[name] || n.shadows(name) {
		return n.fresh(name)
	}
	n.taken[name] = true
	return name
}

// fresh returns a name that nothing in the source function can hide.
func (n *names) fresh(base string) string {
	name := base
	for i := 2; n.written[name] || n.taken[name] || n.shadows(name); i++ {
		name = base + strconv.Itoa(i)
	}
	n.taken[name] = true
	return name
}

// block returns the names of an inner scope.
func (n *names) block() *names {
	inner := *n
	inner.taken = maps.Clone(n.taken)
	return &inner
}

// name settles the name of v. Only a variable's own name is sure to mean that
// variable wherever the user mentions it.
func (n *names) name(v *variable) {
	if v.obj != nil && v.obj.Name() != v.name {
		v.name = n.fresh(v.name)
	} else {
		v.name = n.claim(v.name)
	}
}
