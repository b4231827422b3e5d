package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

func (m *machine) declaration(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		m.hoist(decl)
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		m.settle(spec.Values...)
		values := m.copyList(spec.Pos(), spec.Values)
		var vars []*variable
		for _, name := range spec.Names {
			v := m.declare(m.info.Defs[name]) // a blank one too, for the sake of var _ T = nil
			if spec.Type != nil && !m.usesLocals(spec.Type) {
				v.declared = m.copy(spec.Type) // [syscall.SizeofX]byte has no one length
			}
			vars = append(vars, v)
		}
		m.define(spec.Pos(), values, vars...).converts = spec.Type != nil
	}
}

func (m *machine) usesLocals(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		id, _ := n.(*ast.Ident)
		if obj := m.info.Uses[id]; obj != nil && (m.isLocal(obj) || m.byObject[obj] != nil) {
			return true
		}
	}
	return false
}

// claimTypeNames makes sure that nothing hides a local type from generated
// code. A type cannot be renamed, since a program can see its name.
func (m *machine) claimTypeNames() {
	ast.Inspect(m.decl.Body, func(n ast.Node) bool {
		if spec, ok := n.(*ast.TypeSpec); ok && !isBlank(spec.Name) {
			name := spec.Name.Name
			_, outer := m.info.Defs[spec.Name].Parent().Parent().LookupParent(name, spec.Pos())
			if _, isType := outer.(*types.TypeName); isType || m.localTypes[name] == 0 && m.names.shadows(name) {
				m.refuseTypeName(spec)
			}
			m.localTypes[name]++
			m.names.reserved[name] = true
		}
		_, isClosure := n.(*ast.FuncLit)
		return !isClosure
	})
}

func (m *machine) refuseTypeName(spec *ast.TypeSpec) {
	m.refuse(spec.Pos(), "the local type %s has the name of another type, or of something that the function uses; rename it", spec.Name)
}

// hoist moves local types or constants to the top of Poll.
func (m *machine) hoist(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if m.localTypes[spec.Name.Name] > 1 {
				m.refuseTypeName(spec)
			}
		case *ast.ValueSpec:
			for _, id := range spec.Names {
				if !isBlank(id) {
					m.renamed[id.Pos()] = m.names.claim(id.Name)
				}
			}
		}
	}
	c := m.copy(decl)
	for _, v := range c.variables() {
		m.refuse(decl.Pos(), "this %s depends on the variable %s, and must move above it; write the size as a constant", decl.Tok, v.name)
	}
	m.hoisted = append(m.hoisted, &instr{pos: decl.Pos(), code: c})
}
