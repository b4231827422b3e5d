package main

import (
	"go/token"
	"slices"
	"strings"
)

// poll prints the method that holds the function's body. All of it has lines of
// the source, since a profile gives a function one file, and pprof lists that
// from the function's first line. The func keyword alone stays in the output
// file, because go test -cover takes its file for that of the statements.
func (p *printer) poll() {
	results, _ := p.resultList(false)
	p.printf("\n// Poll runs $ until it waits or returns.\n", text(p.obj.Name()))
	p.printf("func $ $ Poll($ *$.Context) ($) {\n", midLine(p.decl.Pos()), p.receiver(), p.cx, corePackage, results)
	p.atEntry("if $.state < 0 {\nreturn $, $.New(\"rouse: future polled after it ended\")\n}\n", p.self, p.value, imported{"errors", "errors"})
	p.prologue()
	for rest := p.body; len(rest) > 0; {
		if rest[0].label != nil {
			p.label(rest[0])
			rest = rest[1:]
			continue
		}
		n := slices.IndexFunc(rest, func(in *instr) bool { return in.label != nil })
		if n < 0 {
			n = len(rest)
		}
		p.run(rest[:n])
		rest = rest[n:]
	}
	p.printf("$}\n\n$", line(p.decl.Body.Rbrace), line(token.NoPos))
}

// atEntry prints code that has no source. Each line of it counts as the function's first.
func (p *printer) atEntry(template string, pieces ...piece) {
	start := len(p.buf)
	p.printf(template, pieces...)
	printed := string(p.buf[start:])
	p.buf = p.buf[:start]
	for l := range strings.Lines(printed) {
		p.printf("$$", when(l != "}\n", line(p.decl.Pos())), text(l))
	}
}

func (p *printer) prologue() {
	for _, in := range p.hoisted {
		p.statement(in.pos, in.code)
	}
	for _, v := range p.vars {
		if v.home == inPoll {
			p.statement(p.decl.Pos(), form("var $ $", text(v.name), p.homeType(v)))
			p.markUsed(v)
		}
	}
	if p.context != nil {
		p.atEntry("$ = $\n", p.context, p.cx)
	}
	if len(p.defers) > 0 {
		_, results := p.resultList(true)
		if p.results != nil {
			results = commas(p.results)
		}
		p.atEntry("$ := false\ndefer func() {\nif !$ {\n$.unwind(recover())\n", p.waiting, p.waiting, p.self)
		p.atEntry("$, $ = $.finish($)\n}\n}()\n", p.value, p.err, p.self, results)
	}
	var cases code
	for _, in := range p.body {
		if in.resumes() {
			cases = append(cases, form("case $:\n$\n", number(in.label.state), in.label))
		}
	}
	p.atEntry("$$.state = -1\n", when(cases != nil, form("switch $.state {\n$}\n", p.self, cases)), p.self)
}

// markUsed keeps the compiler content with a local that nothing reachable reads.
func (p *printer) markUsed(v *variable) {
	if !v.read {
		p.printf("_ = $\n", text(v.name))
	}
}

func (p *printer) label(in *instr) {
	for _, v := range in.clears {
		zero := form("nil")
		if !v.boxed {
			zero = p.zero(v)
		}
		p.printf("$ = $\n", p.holder(v), zero)
	}
	p.printf("$:\n", text(in.label.name))
}

// run prints what lies between two labels. A goto may not jump over a
// declaration, so any that there are go in a block.
func (p *printer) run(list []*instr) {
	names, declares := p.names.block(), false
	for _, in := range list {
		for use, v := range in.all().variables() {
			_, isCapture := use.(captured)
			declares = declares || isCapture || v.home == inBlock
		}
	}
	for _, users := range []bool{true, false} {
		for _, in := range list {
			for _, v := range in.declares {
				if v.home == inBlock && (v.obj != nil) == users && !slices.Contains(p.results, v) {
					names.name(v)
				}
			}
		}
	}
	p.copies = map[*variable]string{}
	when(declares, text("{\n")).print(p)
	for _, in := range list {
		p.copyCaptured(in.all(), names)
		if in.targets != nil {
			p.store(in)
		} else {
			p.statement(in.pos, in.code)
		}
	}
	when(declares, text("}\n")).print(p)
}

func (p *printer) statement(pos token.Pos, c code) {
	p.printf("$$\n", when(pos.IsValid(), line(pos)), c)
}

// copyCaptured gives the closures in c locals to capture: a home is used again
// by the next iteration or call, but a box or an unchanging value is not.
func (p *printer) copyCaptured(c code, names *names) {
	for use, v := range c.variables() {
		if _, ok := use.(captured); ok && v.home != inBlock && p.copies[v] == "" {
			p.copies[v] = names.fresh(v.name)
			p.printf("$ := $\n", text(p.copies[v]), p.content(v))
		}
	}
}

func (p *printer) store(in *instr) {
	if in.renews {
		if v := in.targets[0].(written).variable; v.boxed {
			p.printf("$ = new($)\n", p.holder(v), v)
			delete(p.copies, v)
		}
		return
	}
	local := slices.DeleteFunc(slices.Clone(in.declares), func(v *variable) bool { return v.home != inBlock })
	blanks := 0
	for _, target := range in.targets {
		if t, ok := target.(text); ok && t == blank {
			blanks++
		}
	}
	switch plain := in.code != nil && len(local) > 0 && len(local)+blanks == len(in.targets); {
	case plain && !in.converts:
		p.statement(in.pos, form("$ := $", commas(in.targets), in.code))
	case plain:
		p.statement(in.pos, form("var $ $ = $", commas(in.targets), p.typeOf(local[0]), in.code))
	default:
		for _, v := range in.declares {
			p.create(v, in.code == nil)
		}
		if in.code != nil {
			p.statement(in.pos, form("$ = $", commas(in.targets), in.code))
		}
	}
	for _, v := range local {
		p.markUsed(v)
	}
}

// create makes a new v to assign to.
func (p *printer) create(v *variable, zeroed bool) {
	switch {
	case v.home == inBlock:
		p.printf("var $ $\n", text(v.name), p.typeOf(v))
	case v.boxed:
		p.printf("$ = new($)\n", p.holder(v), p.typeOf(v))
	case zeroed:
		p.printf("$ = $\n", v, p.zero(v))
	}
}
