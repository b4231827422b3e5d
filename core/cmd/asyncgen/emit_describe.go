package main

import (
	"fmt"
	"go/types"
	"path/filepath"
	"strconv"
)

// describe prints the method that tells a task dump which await the machine is at.
func (p *printer) describe() {
	d := text(p.names.block().fresh("d"))
	add := func(line string) code { return form("$.Add($)\n", d, text(strconv.Quote(line))) }
	name := p.runtimeName()
	p.printf("\n// Describe says where the future waits, in a task dump.\nfunc $ Describe($ *$.Description) {\n", p.receiver(), d, corePackage)
	p.printf("switch $.state {\n", p.self)
	for i, s := range p.states {
		at := p.fset.Position(p.awaitAt[i])
		p.printf("case $:\n$", number(i+1), add(fmt.Sprintf("%s (%s:%d)", name, filepath.Base(at.Filename), at.Line)))
		p.printf("$.Describe($, $$)\n", corePackage, d, when(s.nested && !isPointer(s.typ), text("&")), s.variable)
	}
	p.printf("default:\n$}\n}\n", add(name+", not under way"))
}

// runtimeName names the function as a stack trace does, so that it reads the same
// whether it runs as a machine or as a coroutine.
func (f *function) runtimeName() string {
	const typeArgs = "[...]"
	recv := f.sig.Recv()
	if recv == nil {
		if f.sig.TypeParams().Len() > 0 {
			return f.types.Name() + "." + f.obj.Name() + typeArgs
		}
		return f.types.Name() + "." + f.obj.Name()
	}
	base, format := types.Unalias(recv.Type()), "%s.%s.%s"
	if pointer, ok := base.(*types.Pointer); ok {
		base, format = types.Unalias(pointer.Elem()), "%s.(*%s).%s"
	}
	owner := base.(*types.Named).Obj().Name()
	if f.sig.RecvTypeParams().Len() > 0 {
		owner += typeArgs
	}
	return fmt.Sprintf(format, f.types.Name(), owner, f.obj.Name())
}
