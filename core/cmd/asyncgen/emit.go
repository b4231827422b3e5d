package main

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
)

// emitFile returns the output for the marked functions of src.
func emitFile(pkg *pkg, src *source, funcs []*function, found *problems) []byte {
	p := &printer{pkg: pkg, src: src, imports: map[string]string{}}
	for _, f := range funcs {
		p.machines = append(p.machines, lower(f))
	}
	for _, p.machine = range p.machines {
		atStart := p.liveness()
		p.nameAll()
		p.structure()
		p.poolVariables()
		p.constructor(atStart, nil)
		p.poll()
		p.finisher()
		p.nesting()
		p.cancel()
		p.describe()
	}
	if len(*found) > 0 {
		return nil
	}
	text, err := p.file()
	if err != nil {
		found.add(token.Position{Filename: src.path, Line: 1}, "asyncgen has a bug: its output for this file does not parse: %v", err)
	}
	return text
}

// typeName spells t, or refuses the function if it cannot.
func (m *machine) typeName(t types.Type, at token.Pos, what string) code {
	name := m.spell(t)
	if name.hidden != nil {
		m.refuse(at, "generated code must name the type of %s, but %s cannot be named in this package; "+
			"hold the value in a variable of an interface type, or use it up before the next await or branch", what, name.hidden)
	}
	return name.code
}

func (m *machine) typeOf(v *variable) code {
	if v.declared != nil {
		return v.declared
	}
	if v.obj == nil {
		return m.typeName(v.typ, v.pos, "this expression")
	}
	return m.typeName(v.typ, v.pos, v.obj.Name())
}

// homeType is the type of a variable's local or field.
func (m *machine) homeType(v *variable) code {
	if v.home == inField && m.spell(v.typ).local {
		return form("any")
	}
	return code{when(v.boxed, text("*")), m.typeOf(v)}
}

// zero writes the zero value of v's type.
func (m *machine) zero(v *variable) code {
	if is[*types.TypeParam](types.Unalias(v.typ)) {
		return form("*new($)", m.typeOf(v))
	}
	switch u := v.typ.Underlying().(type) {
	case *types.Struct, *types.Array:
		return form("${}", m.typeOf(v))
	case *types.Basic:
		switch {
		case u.Info()&types.IsBoolean != 0:
			return form("false")
		case u.Info()&types.IsString != 0:
			return form(`""`)
		case u.Info()&types.IsNumeric != 0:
			return form("0")
		}
	}
	return form("nil")
}

// nameAll names what is visible in all of Poll; the user's variables choose first.
func (p *printer) nameAll() {
	for _, users := range []bool{true, false} {
		for _, v := range p.vars {
			if (v.obj != nil) == users && (v.home > inBlock || slices.Contains(p.params, v) || slices.Contains(p.results, v)) {
				p.names.name(v)
			}
		}
	}
	count := map[string]int{}
	for _, in := range p.body {
		if l := in.label; l != nil {
			count[l.name]++
			l.name = p.names.fresh(l.name + string(number(cmp.Or(l.state, count[l.name]))))
		}
	}
}

// typeParamLists returns type parameters as declared, and as arguments.
func (p *printer) typeParamLists(params []*types.TypeParam) (declared, args code) {
	for _, t := range params {
		name := text(t.Obj().Name())
		declared = append(declared, form("$ $,", name, p.typeName(t.Constraint(), t.Obj().Pos(), "this constraint")))
		args = append(args, name)
	}
	return when(args != nil, form("[$]", declared)), when(args != nil, form("[$]", commas(args)))
}

func (p *printer) machineType() code {
	_, args := p.typeParamLists(p.typeParams())
	return code{text(machineName(p.decl)), args}
}

func (p *printer) receiver() code { return form("($ *$)", p.self, p.machineType()) }

func (p *printer) stateType() text {
	if len(p.states) > 127 {
		return "int32"
	}
	return "int8"
}

func (p *printer) structure() {
	fields := slices.DeleteFunc(slices.Clone(p.vars), func(v *variable) bool { return v.home != inField })
	align := func(v *variable) int64 {
		if v.boxed {
			return 8
		}
		return alignment(v.typ)
	}
	slices.SortStableFunc(fields, func(a, b *variable) int { return cmp.Compare(align(b), align(a)) })
	name := text(machineName(p.decl))
	declared, _ := p.typeParamLists(p.typeParams())
	p.printf("\n// $ is the future of $.\ntype $$ struct {\n", name, text(p.obj.Name()), name, declared)
	for _, v := range fields {
		p.printf("$ $\n", text(v.name), p.homeType(v))
	}
	p.printf("nested bool // a marked function called it, and takes its error as it is\n")
	p.printf("state $ // 0 at first, n while at await n, otherwise -1\n}\n", p.stateType())
}

func (p *printer) poolVariables() {
	for _, s := range p.pools {
		p.printf("\n// $ has the machines for $ between calls.\n", s.pool, text(s.name))
		p.printf("var $ = $.Pool{New: func() any { return new($) }}\n", s.pool, imported{"sync", "sync"}, p.spell(pointee(s.typ)).code)
	}
}

func (p *printer) constructor(atStart varSet, fields code) {
	var params code
	for i, v := range p.params {
		t := p.typeOf(v)
		if p.sig.Variadic() && i == len(p.params)-1 {
			t = form("...$", p.spell(v.typ.(*types.Slice).Elem()).code)
		}
		params = append(params, form("$ $", text(v.name), t))
		if atStart[v] {
			fields = append(fields, form("$: $$", text(v.name), when(v.boxed, text("&")), text(v.name)))
		}
	}
	name := text(p.obj.Name() + constructorSuffix)
	declared, args := p.typeParamLists(p.ownTypeParams())
	head, original := code{name, declared}, code{text(p.obj.Name()), args}
	if recv := p.sig.Recv(); recv != nil {
		head, params = form("($) $", params[0], head), params[1:]
		original = form("($).$", p.spell(recv.Type()).code, original)
	}
	p.printf(`
// $ returns a future that runs $, from its first poll on.
func $($) *$ {
	_ = $ // keeps linters from calling the source unused
	return &${$}
}
`, name, text(p.obj.Name()), head, commas(params), p.machineType(), original, p.machineType(), commas(fields))
}

func (p *printer) valueType() code {
	if !p.hasValue() {
		return form("$.Void", corePackage)
	}
	return p.typeName(p.sig.Results().At(0).Type(), p.decl.Pos(), "the result")
}

// resultList returns the results of Poll, or with raw, those of the source function.
func (p *printer) resultList(raw bool) (declared, names code) {
	withValue := p.hasValue() || !raw
	return form("$$ error", when(withValue, form("$ $, ", p.value, p.valueType())), p.err), code{when(withValue, form("$, ", p.value)), p.err}
}

func (p *printer) finisher() {
	declared, _ := p.resultList(true)
	value := code{p.value}
	if !p.hasValue() {
		value = form("${}", p.valueType())
	}
	p.printf(`
// finish lets go of all that the future holds.
func $ finish($) ($, error) {
`, p.receiver(), declared, p.valueType())
	p.printf("if !$.nested {\n$ = $.Final($)\n}\n", p.self, p.err, corePackage, p.err)
	p.printf("*$ = ${state: -1}\nreturn $, $\n}\n", p.self, p.machineType(), value, p.err)
}

// nesting prints the methods through which other machines, in any package, run this one.
func (p *printer) nesting() {
	declared, names := p.resultList(true)
	p.printf(`
// Resume is Poll for generated code.
func $ Resume($ *$.Context) ($) {
	$.nested = true
	$$ = $.Poll($)
	return $
}

// Waiting tells generated code whether the future is at an await.
func $ Waiting() bool { return $.state > 0 }
`, p.receiver(), p.cx, corePackage, declared, p.self, when(!p.hasValue(), text("_, ")), names, p.self, p.cx, names, p.receiver(), p.self)
}
