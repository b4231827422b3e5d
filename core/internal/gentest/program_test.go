package gentest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A program writes random marked functions. They always end, and never depend
// on an order of evaluation that Go leaves open.
type program struct {
	*rand.Rand
	strings.Builder
	callees []string // the functions written so far

	// Of the function being written.
	named   bool // its results have names
	budget  int  // statements left
	scopes  []map[string]bool
	targets []*target
	labels  int
}

// A target is a statement that a break can leave.
type target struct {
	label string
	loop  bool
}

// Few names, so that they shadow each other, and collide with generated ones.
var intNames = []string{"a", "b", "n", "v", "m", "index", "state"}

// writeProgram returns the functions of one program; the last is called name.
func writeProgram(seed uint64, name string) string {
	p := &program{Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range p.IntN(3) {
		p.function(fmt.Sprintf("%s_%d", name, i), ", a int", 5)
	}
	p.function(name, "", 18)
	return p.String()
}

func (p *program) line(format string, args ...any) { fmt.Fprintf(&p.Builder, format+"\n", args...) }

func (p *program) pick(options ...string) string { return options[p.IntN(len(options))] }

func (p *program) function(name, param string, budget int) {
	p.named, p.budget, p.scopes = p.IntN(2) == 0, budget, []map[string]bool{{"a": true}}
	if p.named {
		p.line("//rouse:future\nfunc %s(co *core.Co, e *gentest.Env%s) (n int, err error) {", name, param)
		p.declare("n")
	} else {
		p.line("//rouse:future\nfunc %s(co *core.Co, e *gentest.Env%s) (int, error) {\nvar err error", name, param)
	}
	p.declare("err")
	if param == "" {
		p.line("a := e.Int(%d)", p.IntN(5))
	}
	for p.budget > 0 {
		p.statement()
	}
	p.line("e.Log(%s)\nreturn %s, err\n}\n", strings.Join(p.visible(), ", "), p.expr(1))
	p.callees = append(p.callees, name)
}

// declare adds a variable to the innermost scope. Only loop counters, whose
// names start with i, may not be assigned at will.
func (p *program) declare(name string) { p.scopes[len(p.scopes)-1][name] = true }

// visible lists the int variables in scope.
func (p *program) visible() []string {
	all := map[string]bool{}
	for _, scope := range p.scopes {
		maps.Copy(all, scope)
	}
	delete(all, "err")
	return slices.Sorted(maps.Keys(all))
}

func (p *program) variable() string { return p.pick(p.visible()...) }

func (p *program) assignable() string {
	return p.pick(slices.DeleteFunc(p.visible(), func(name string) bool { return name == "i" })...)
}

// newName returns a name that the innermost scope lacks, without declaring it.
func (p *program) newName() string {
	if name := p.pick(intNames...); !p.scopes[len(p.scopes)-1][name] {
		return name
	}
	return p.unique("x")
}

func (p *program) unique(prefix string) string {
	p.labels++
	return fmt.Sprint(prefix, p.labels)
}

// await returns a call of type (int, error) that can suspend.
func (p *program) await(depth int) string {
	if len(p.callees) > 0 && p.IntN(4) == 0 {
		return fmt.Sprintf(p.pick("%s(co, e, %s)", "%s(co, e, %s)", "core.Await(co, %sFuture(e, %s))"), p.pick(p.callees...), p.expr(depth))
	}
	return fmt.Sprintf("core.Await(co, e.%s(%s))", p.pick("Wait", "Value"), p.expr(depth))
}

// expr returns an int expression, which awaits only if depth is above 0.
func (p *program) expr(depth int) string {
	switch n := p.IntN(10); {
	case n < 3:
		return p.variable()
	case n < 4:
		return fmt.Sprint(p.IntN(9))
	case n < 6 || depth <= 0:
		return fmt.Sprintf("e.Int(%s+%d)", p.variable(), p.IntN(4))
	case n < 8:
		return fmt.Sprintf("e.Must(%s)", p.await(depth-1))
	}
	return fmt.Sprintf("(%s %s %s)", p.expr(depth-1), p.pick("+", "-", "^"), p.expr(depth))
}

func (p *program) condition(depth int) string {
	switch n := p.IntN(10); {
	case n < 2 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", p.condition(depth-1), p.pick("&&", "||"), p.condition(depth))
	case n < 3 && depth > 0:
		return fmt.Sprintf("core.Do(co, e.Wait(%s)) == nil", p.expr(0))
	case n < 4:
		return fmt.Sprintf("!(%s)", p.condition(depth))
	case n < 5:
		return "err " + p.pick("==", "!=") + " nil"
	}
	return fmt.Sprintf("%s&3 %s %d", p.expr(depth), p.pick("==", "!=", "<", "<=", ">", ">="), p.IntN(4))
}

func (p *program) statement() {
	p.budget--
	switch n := p.IntN(20); {
	case n < 7 && len(p.scopes) < 7:
		p.compound()
	case n < 9:
		p.deferStatement()
	case n < 12:
		p.jump()
	case n < 14:
		p.alias()
	case n < 17:
		p.declaration()
	default:
		p.assignment()
	}
}

func (p *program) declaration() {
	name := p.newName()
	switch p.IntN(5) {
	case 0:
		p.line("var %s int", name)
	case 1:
		p.line("%s %s", fmt.Sprintf(p.pick("%s :=", "var %s =", "var %s int ="), name), p.expr(2))
	default:
		p.line("%s, err := %s\n_ = err", name, p.await(1))
		p.declare("err")
	}
	p.line("_ = %s", name)
	p.declare(name)
}

func (p *program) assignment() {
	switch p.IntN(6) {
	case 0:
		p.line("%s %s %s", p.assignable(), p.pick("=", "+="), p.expr(2))
	case 1:
		p.line("%s, %s = %s, %s", p.assignable(), p.assignable(), p.expr(1), p.expr(1))
	case 2:
		p.line("%s, %s = %s", p.pick(p.assignable(), "_"), p.pick("err", "_"), p.await(1))
	case 3:
		p.line("%s", p.await(1))
	default:
		p.line("e.Log(%s, %s, err)", p.expr(1), p.expr(1))
	}
}

// alias reaches a variable through a closure or pointer, with a statement in between.
func (p *program) alias() {
	name, v := p.unique("alias"), p.variable()
	use := ""
	switch p.IntN(6) {
	case 0:
		p.line("%s := func() { %s++ }", name, v)
		use = "%s()"
	case 1:
		p.line("%s := &%s", name, v)
		use = "*%s += 2"
	case 2:
		p.line("type %sType struct{ list [2]int }\n%[1]s := %[1]sType{[2]int{%s}}", name, p.expr(1))
		use = p.pick("%s.list[1]++\ne.Log(%[1]s)", "copy(%s.list[1:], %[1]s.list[:])\ne.Log(%[1]s)")
	case 3:
		p.line("%s := func() int { return %s }", name, v)
		use = "e.Log(%s())"
	default:
		p.line("e.Later(func() { e.Log(%s, %s) })", v, p.variable())
		return
	}
	p.statement()
	p.line(use, name)
}

func (p *program) deferStatement() {
	switch p.IntN(7) {
	case 0, 1:
		p.line("defer e.Log(\"deferred\", %s, %s)", p.variable(), p.expr(1))
	case 2:
		p.line("defer func() { e.Log(%s, err); %s++ }()", p.variable(), p.variable())
	case 3:
		p.line("defer func(arg int) { e.Log(recover(), arg); %s += arg }(%s)", p.assignable(), p.expr(1))
	case 4:
		p.line("defer func() { if %s { panic(%s) } }()", p.condition(0), p.variable())
	case 5:
		p.line("defer func() { e.Later(func() { e.Log(%s) }) }()", p.variable())
	default:
		p.line("defer e.Must(%s)", p.await(0))
	}
}

// jump leaves, usually on a condition; otherwise what follows is unreachable.
func (p *program) jump() {
	if p.IntN(12) > 0 {
		p.line("if %s {", p.condition(1))
		defer p.line("}")
	}
	switch n := p.IntN(10); {
	case n < 8 && len(p.targets) > 0:
		t := p.targets[p.IntN(len(p.targets))]
		word := "break"
		if t.loop {
			word = p.pick("break", "continue")
		}
		if t != p.targets[len(p.targets)-1] || p.IntN(3) == 0 {
			if t.label == "" {
				t.label = p.unique("label")
			}
			word += " " + t.label
		}
		p.line("%s", word)
	case n == 8:
		p.line("panic(%s)", p.expr(1))
	case p.named && len(p.scopes) == 1 && n < 3:
		p.line("return")
	case n%2 == 0:
		p.line("return %s", p.await(0))
	default:
		p.line("return %s, err", p.expr(1))
	}
}
