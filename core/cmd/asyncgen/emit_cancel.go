package main

import "go/token"

// cancel prints Cancel. A body without defers installs no handler for panics:
// if what it awaits panics, the state stays, and the Cancel that every
// unfinished future gets passes the cancellation on.
func (p *printer) cancel() {
	p.printf("\n// Cancel cancels what the future awaits, and runs its defers.\nfunc $ Cancel() {\n", p.receiver())
	p.printf("if $.state < 0 {\nreturn\n}\n", p.self)
	if p.canceled != nil {
		p.printf("$ = true\n", p.canceled)
	}
	if len(p.defers) > 0 {
		p.printf("$.unwind(nil)\n", p.self)
	} else {
		leave, cancel := p.cancelAwaited(p.names.block())
		p.printf("$$", leave, cancel)
	}
	p.printf("*$ = ${state: -1}\n}\n", p.self, p.machineType())
	if len(p.defers) > 0 {
		p.unwind()
	}
	if p.canceled != nil {
		p.printf("\n// cancelErr stands for co.Err.\nfunc $ cancelErr() error {\n", p.receiver())
		p.printf("if $ {\nreturn $.ErrCanceled\n}\nreturn nil\n}\n", p.canceled, corePackage)
	}
}

// unwind prints the method that ends a body with defers. It replays them as
// defers, and raises any panic again beneath them, which leaves recover, and
// panics in defers, to Go itself.
func (p *printer) unwind() {
	names := p.names.block()
	panicked := text(names.fresh("panicked"))
	leave, cancel := p.cancelAwaited(names)
	p.printf("\n// unwind runs the defers, under a panic unless that is nil.\nfunc $ unwind($ any) {\n$", p.receiver(), panicked, leave)
	for _, r := range p.replays {
		p.printf("if $ {\n", r.flag)
		p.copies = map[*variable]string{}
		p.copyCaptured(r.stmt, names.block())
		p.printf("$\n$}\n", r.stmt, line(token.NoPos))
	}
	innermost := form("$if $ != nil {\npanic($)\n}\n", cancel, panicked, panicked)
	if p.stacked == nil {
		p.printf("$}\n", innermost)
		return
	}
	from, i := text(names.fresh("from")), text(names.fresh("i"))
	p.printf("var $ func(int)\n$ = func($ int) {\n", from, from, i)
	p.printf("if $ < len($) {\n$[$](func() { $($ + 1) })\nreturn\n}\n", i, p.stacked, p.stacked, i, from, i)
	p.printf("$}\n$(0)\n}\n", innermost, from)
}

// cancelAwaited returns code that leaves the current state, and code that then
// cancels what was awaited in it.
func (p *printer) cancelAwaited(names *names) (leave, cancel code) {
	leave = form("$.state = -1\n", p.self)
	if len(p.states) == 0 {
		return leave, nil
	}
	at := text(names.fresh("at"))
	return form("$ := $.state\n$", at, p.self, leave), form("switch $ {\n$}\n", at, p.cancelCases())
}

// cancelCases returns the cases of a switch on the state that cancel what is awaited.
func (p *printer) cancelCases() (cases code) {
	var slots []*slot
	states := map[*slot]code{}
	for i, s := range p.states {
		if states[s] == nil {
			slots = append(slots, s)
		}
		states[s] = append(states[s], number(i+1))
	}
	for _, s := range slots {
		call := form("$.Cancel($)", corePackage, s.variable)
		if s.nested {
			call = form("$.Cancel()", s.variable)
		}
		cases = append(cases, form("case $:\n$\n", commas(states[s]), call))
	}
	return cases
}
