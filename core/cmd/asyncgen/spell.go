package main

import (
	"go/types"
	"iter"
	"strconv"
	"strings"
)

// A spelling is a type as generated code writes it.
type spelling struct {
	code
	hidden types.Type // a part that this package cannot name, or nil
	local  bool       // a part is declared inside the function
}

// storable reports whether a field of the machine can have the type.
func (s spelling) storable() bool { return s.hidden == nil && !s.local }

func (p *pkg) spell(t types.Type) spelling {
	s := speller{pkg: p}
	s.code = s.of(t)
	return s.spelling
}

type speller struct {
	pkg *pkg
	spelling
}

func (s *speller) of(t types.Type) code {
	switch t := t.(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return form("$.Pointer", imported{"unsafe", "unsafe"})
		} else if t.Kind() != types.Invalid {
			return code{text(types.Default(t).String())}
		}
	case *types.TypeParam:
		return code{text(t.Obj().Name())}
	case *types.Alias:
		// An alias may be the only name that a type has here, and may differ by platform.
		alias := speller{pkg: s.pkg}
		if c := alias.named(t, t.Obj(), t.TypeArgs()); alias.storable() {
			return c
		}
		return s.of(t.Rhs())
	case *types.Named:
		return s.named(t, t.Obj(), t.TypeArgs())
	case *types.Pointer:
		return form("*$", s.of(t.Elem()))
	case *types.Slice:
		return form("[]$", s.of(t.Elem()))
	case *types.Array:
		return form("[$]$", number(t.Len()), s.of(t.Elem()))
	case *types.Map:
		return form("map[$]$", s.of(t.Key()), s.of(t.Elem()))
	case *types.Chan:
		word := [...]text{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}[t.Dir()]
		if is[*types.Chan](t.Elem()) {
			return form("$ ($)", word, s.of(t.Elem()))
		}
		return form("$ $", word, s.of(t.Elem()))
	case *types.Signature:
		return form("func$", s.signature(t))
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		return s.iface(t)
	case *types.Union:
		var list code
		for term := range t.Terms() {
			list = append(list, code{when(term.Tilde(), text("~")), s.of(term.Type())})
		}
		return join(list, " | ")
	}
	s.hidden = t
	return nil
}

func (s *speller) all(list iter.Seq[types.Type]) (out code) {
	for t := range list {
		out = append(out, s.of(t))
	}
	return out
}

func (s *speller) named(t types.Type, obj *types.TypeName, args *types.TypeList) code {
	name := code{text(obj.Name())}
	switch home := obj.Pkg(); {
	case home == nil:
	case home == s.pkg.types:
		s.local = s.local || obj.Parent() != home.Scope()
	case obj.Exported() && s.pkg.mayImport(home.Path()):
		name = form("$.$", importOf(home), name)
	default:
		s.hidden = t
	}
	return code{name, when(args.Len() > 0, form("[$]", commas(s.all(args.Types()))))}
}

// member hides t if it has a field or method that only another package can write.
func (s *speller) member(t types.Type, obj types.Object) text {
	if !obj.Exported() && obj.Pkg() != s.pkg.types {
		s.hidden = t
	}
	return text(obj.Name())
}

func (s *speller) signature(t *types.Signature) code {
	var params, results code
	for i := range t.Params().Len() {
		params = append(params, s.parameter(t, i))
	}
	for v := range t.Results().Variables() {
		results = append(results, s.of(v.Type()))
	}
	return form("($) ($)", commas(params), commas(results)) // gofmt drops needless parentheses
}

func (s *speller) parameter(sig *types.Signature, i int) code {
	t := sig.Params().At(i).Type()
	if sig.Variadic() && i == sig.Params().Len()-1 {
		return form("...$", s.of(t.(*types.Slice).Elem()))
	}
	return s.of(t)
}

func (s *speller) structure(t *types.Struct) code {
	var fields code
	for i := range t.NumFields() {
		field := t.Field(i)
		name := s.member(t, field)
		fields = append(fields, form("$ $ $", when(!field.Embedded(), name), s.of(field.Type()),
			when(t.Tag(i) != "", text(strconv.Quote(t.Tag(i))))))
	}
	return form("struct{$}", join(fields, "; "))
}

func (s *speller) iface(t *types.Interface) code {
	elements := s.all(t.EmbeddedTypes())
	if t.IsImplicit() {
		return elements
	}
	for method := range t.ExplicitMethods() {
		elements = append(elements, code{s.member(t, method), s.signature(method.Signature())})
	}
	return form("interface{$}", join(elements, "; "))
}

// mayImport applies the go command's rule for internal and vendored packages.
func (p *pkg) mayImport(path string) bool {
	i := strings.LastIndex("/"+path+"/", "/internal/")
	if i < 0 {
		return !strings.HasPrefix(path, "vendor/")
	}
	return i > 0 && strings.HasPrefix(strings.TrimSuffix(p.meta.PkgPath, "_test")+"/", path[:i])
}
