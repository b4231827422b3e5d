package main

import "go/token"

// coroutineTag is the build tag that swaps each machine for a coroutine that
// calls the source function, which coverage, debuggers and profilers then see.
const coroutineTag = "rouse_coro"

// emitCoroutines returns the output for src under coroutineTag. It declares the
// same types and constructors as the machines' file.
func emitCoroutines(pkg *pkg, src *source, funcs []*function, found *problems) []byte {
	p := &printer{pkg: pkg, src: src, imports: map[string]string{}, coroutines: true}
	for _, f := range funcs {
		p.machines = append(p.machines, newMachine(f))
	}
	for _, p.machine = range p.machines {
		p.nameAll()
		name := text(machineName(p.decl))
		declared, _ := p.typeParamLists(p.typeParams())
		p.printf("\n// $ runs $ as a coroutine.\n", name, text(p.obj.Name()))
		p.printf("type $$ struct{ *$.Coroutine[$] }\n", name, declared, corePackage, p.valueType())
		p.constructor(nil, code{p.coroutine()})
	}
	text, err := p.file()
	if err != nil {
		found.add(token.Position{Filename: src.path, Line: 1}, "asyncgen has a bug: its coroutines for this file do not parse: %v", err)
	}
	return text
}

// coroutine returns a call of core.Async that hands the constructor's parameters to the source function.
func (p *printer) coroutine() code {
	co := text(p.names.fresh("co"))
	_, typeArgs := p.typeParamLists(p.ownTypeParams())
	callee, params := code{text(p.obj.Name()), typeArgs}, p.params
	if p.sig.Recv() != nil {
		callee, params = form("$.$", text(params[0].name), callee), params[1:]
	}
	args := code{co}
	for _, v := range params {
		args = append(args, text(v.name))
	}
	async, results := text("AsyncVoid"), form("error")
	if p.hasValue() {
		async, results = "Async", form("($, error)", p.valueType())
	}
	return form("$.$(func($ *$.Co) $ {\nreturn $($$)\n})",
		corePackage, async, co, corePackage, results, callee, commas(args), when(p.sig.Variadic(), text("...")))
}
