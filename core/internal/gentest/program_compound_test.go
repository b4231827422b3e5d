package gentest

import (
	"fmt"
	"strings"
)

func (p *program) open() { p.scopes = append(p.scopes, map[string]bool{}) }

func (p *program) close() { p.scopes = p.scopes[:len(p.scopes)-1] }

// body writes the statements of a block or clause.
func (p *program) body(declared ...string) {
	p.open()
	defer p.close()
	for _, name := range declared {
		p.declare(name)
		p.line("_ = %s", name)
	}
	for range 1 + p.IntN(3) {
		if p.budget > -6 {
			p.statement()
		}
	}
	if p.IntN(2) == 0 {
		p.line("e.Log(%s)", p.variable())
	}
}

// breakable writes a statement, with a label if something inside refers to it.
func (p *program) breakable(loop bool, write func()) {
	before, t := p.String(), &target{loop: loop}
	p.Reset()
	p.targets = append(p.targets, t)
	write()
	p.targets = p.targets[:len(p.targets)-1]
	if t.label != "" {
		before += t.label + ":\n"
	}
	before += p.String()
	p.Reset()
	p.WriteString(before)
}

func (p *program) compound() {
	p.open() // for what the header declares
	defer p.close()
	switch p.IntN(11) {
	case 0, 1, 2:
		p.ifStatement()
	case 3, 4:
		p.breakable(true, p.forStatement)
	case 5, 6:
		p.breakable(true, p.rangeStatement)
	case 7:
		p.breakable(false, p.switchStatement)
	case 8:
		p.breakable(false, p.dispatch)
	case 9:
		p.localType()
	default:
		p.line("{")
		p.body()
	}
	p.line("}")
}

// header returns the init statement of an if or switch, and a use of what it declares.
func (p *program) header() (init, use string) {
	if p.IntN(3) > 0 {
		return "", "0"
	}
	name := p.newName()
	defer p.declare(name)
	return fmt.Sprintf("%s := %s; ", name, p.expr(1)), name
}

func (p *program) ifStatement() {
	init, use := p.header()
	p.line("if %s%s != 99 && %s {", init, use, p.condition(1))
	p.body()
	for p.IntN(4) == 0 {
		p.line("} else if %s {", p.condition(1))
		p.body()
	}
	if p.IntN(2) == 0 {
		p.line("} else {")
		p.body()
	}
}

func (p *program) forStatement() {
	start := p.pick("0", "1", p.expr(1)+"&1")
	p.declare("i")
	post := p.pick("i++", "i++", "i += 1 + "+p.expr(1)+"&1")
	if p.IntN(3) == 0 {
		p.line("for i := %s; ; %s {\nif i > 2 {\nbreak\n}", start, post)
	} else {
		p.line("for i := %s; %s; %s {", start, p.pick("i < 3", "i < 3 && "+p.condition(1)), post)
	}
	p.body()
}

func (p *program) rangeStatement() {
	list := fmt.Sprintf("{%s, %s}", p.expr(1), p.expr(0))
	key, value := p.newName(), p.unique("x")
	switch p.IntN(7) {
	case 0:
		p.line("for %s := range %s {", key, p.pick("2", p.expr(1)+"&3"))
		p.body(key)
	case 1:
		p.line("for %s = range %s {", p.assignable(), p.pick("3", `"é!"`, "([2]int"+list+")"))
		p.body()
	case 2:
		p.line("for %s, r := range \"a\\xff世\" {\ne.Log(r)", key)
		p.body(key)
	case 3:
		p.line("for %s, %s := range (map[int]int{%s: %s}) {", key, value, p.expr(0), p.expr(1))
		p.body(key, value)
	case 4:
		p.line("for _, %s = range ([]int%s) {", p.assignable(), list)
		p.body()
	default:
		p.line("for %s, %s := range (%sint%s) {", key, value, p.pick("[]", "[2]", "&[2]"), list)
		p.body(key, value)
	}
}

func (p *program) switchStatement() {
	init, use := p.header()
	p.line("switch %s(%s + %s) & 3 {", init, use, p.expr(1))
	clauses := 1 + p.IntN(3)
	fallback := p.IntN(clauses + 1)
	for i := range clauses {
		if i == fallback {
			p.line("default:")
		} else {
			p.line("case %s:", p.pick(fmt.Sprint(i), fmt.Sprintf("e.Int(%d), e.Int(%s)&3", i, p.expr(1))))
		}
		p.body()
		if i < clauses-1 && p.IntN(3) == 0 {
			p.line("fallthrough")
		}
	}
}

// dispatch writes a type switch or a select.
func (p *program) dispatch() {
	name := p.newName()
	if p.IntN(2) == 0 {
		p.line("switch %s := []any{nil, 1, 2, \"s\"}[%s&3].(type) {\ncase int:", name, p.expr(1))
		p.body(name)
		p.line("%s:\ne.Log(%s)\n{\n%[2]s := 0", p.pick("default", "case string, nil"), name)
		p.body(name)
		p.line("}")
		return
	}
	p.line("select {\ncase %s := <-channel(%s):", name, p.expr(0))
	p.body(name)
	p.line("default:")
	p.body()
}

// localType binds a variable whose type no field can have. A break inside may
// leave this statement in place of the one that it was meant for, which is harmless.
func (p *program) localType() {
	name := p.unique("local")
	p.line("type %sType int", name)
	p.line("%s", strings.NewReplacer("V", name, "T", name+"Type", "E", p.expr(1), "S", p.expr(0)).Replace(p.pick(
		"for V := range T(2) {",
		"for _, V := range []T{1, T(E)} {",
		"for V := T(0); V < 2; V++ {",
		"if V := T(E); V != 99 {",
		"switch V := any(T(E)).(type) {\ncase T:",
		"select {\ndefault:\ncase V := <-channel(T(S)):",
	)))
	if p.IntN(2) == 0 {
		p.line("e.Later(func() { e.Log(%s) })", name)
	}
	p.body()
	p.line("e.Log(%s)", name)
}

// writePackage returns a command that compares the programs of the seeds from
// first on, and prints those that differ.
func writePackage(first uint64, count int) string {
	var b strings.Builder
	b.WriteString(`package main

import (
	"fmt"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/gentest"
)

// channel has a value ready if n is odd.
func channel[T ~int](n T) chan T {
	ch := make(chan T, 1)
	if n&1 != 0 {
		ch <- n
	}
	return ch
}

`)
	for seed := first; seed < first+uint64(count); seed++ {
		b.WriteString(writeProgram(seed, fmt.Sprint("seed", seed)))
	}
	b.WriteString("func main() {\nfor name, err := range map[string]error{\n")
	for seed := first; seed < first+uint64(count); seed++ {
		fmt.Fprintf(&b, "\"seed%d\": gentest.Compare(seed%[1]d, seed%[1]dFuture),\n", seed)
	}
	b.WriteString("} {\nif err != nil {\nfmt.Println(name, err)\n}\n}\nfmt.Print(\"compared\")\n}\n")
	return b.String()
}
