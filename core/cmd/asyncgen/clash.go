package main

import "go/ast"

// clashes reports marked functions whose machines would share a name, as srvRun
// and srv.run do. The stubs then clash too, so other errors cannot be trusted.
func (p *pkg) clashes() (found problems) {
	first := map[string]*ast.FuncDecl{}
	for _, src := range p.sources(p.meta) {
		for _, decl := range src.marked {
			name := machineName(decl)
			if other := first[name]; other == nil {
				first[name] = decl
			} else if qualifiedName(other) != qualifiedName(decl) { // the type checker reports a redeclaration
				found.add(p.fset.Position(decl.Name.Pos()), "the futures of %s and %s would both be named %s; rename one of the two",
					qualifiedName(other), qualifiedName(decl), name)
			}
		}
	}
	return found
}

func qualifiedName(decl *ast.FuncDecl) string {
	if recv := receiverNames(decl); len(recv) > 0 {
		return recv[0] + "." + decl.Name.Name
	}
	return decl.Name.Name
}
