package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"strings"
	"unicode"
	"unicode/utf8"
)

const constructorSuffix = "Future"

// machineName names the type of a marked function's future. It is exported if
// the function is, so that other packages can nest it.
func machineName(decl *ast.FuncDecl) string {
	name := decl.Name.Name
	if recv := receiverNames(decl); len(recv) > 0 {
		name = withInitial(recv[0], unicode.ToLower) + withInitial(name, unicode.ToUpper)
		if decl.Name.IsExported() {
			name = withInitial(name, unicode.ToUpper)
		}
	}
	return name + "Machine"
}

func withInitial(s string, change func(rune) rune) string {
	r, size := utf8.DecodeRuneInString(s)
	return string(change(r)) + s[size:]
}

// receiverNames returns the name of a method's type, then those of its type parameters.
func receiverNames(decl *ast.FuncDecl) (names []string) {
	if decl.Recv.NumFields() > 0 {
		for n := range ast.Preorder(decl.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				names = append(names, id.Name)
			}
		}
	}
	return names
}

// stubFile declares, from syntax alone, what the output for src will export to
// the rest of the program. Type errors in it are ignored.
func stubFile(src *source) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "package %s\nimport _core %q\n", src.file.Name, corePath)
	for _, spec := range src.file.Imports {
		fmt.Fprintf(&b, "import %s\n", src.textOf(spec))
	}
	for _, decl := range src.marked {
		if decl.Type.Params.NumFields() > 0 && decl.Type.Results.NumFields() > 0 {
			stubFunc(&b, src, decl)
		}
	}
	return b.Bytes()
}

func stubFunc(b *bytes.Buffer, src *source, decl *ast.FuncDecl) {
	var recv, typeParams string
	var typeArgs, params []string
	if names := receiverNames(decl); len(names) > 0 {
		recv, typeArgs = src.textOf(decl.Recv), names[1:]
	}
	if list := decl.Type.TypeParams; list != nil {
		typeParams = src.textOf(list)
		for _, field := range list.List {
			for _, name := range field.Names {
				typeArgs = append(typeArgs, name.Name)
			}
		}
	}
	for _, field := range decl.Type.Params.List[1:] {
		params = append(params, src.textOf(field))
	}
	machine, declared := machineName(decl), machineName(decl)
	if len(typeArgs) > 0 {
		machine += "[" + strings.Join(typeArgs, ", ") + "]"
		declared += "[" + strings.Join(typeArgs, ", ") + " any]"
	}
	value := "_core.Void"
	if results := decl.Type.Results; results.NumFields() > 1 {
		value = src.textOf(results.List[0].Type)
	}
	fmt.Fprintf(b, "type %s struct{ _ *byte }\n", declared)
	fmt.Fprintf(b, "func %s %s%s%s(%s) *%s\n", recv, decl.Name, constructorSuffix, typeParams, strings.Join(params, ", "), machine)
	for _, method := range []string{
		"Poll(*_core.Context) (" + value + ", error)",
		"Resume(*_core.Context) " + src.between(decl.Type.Params.End(), decl.Type.End()),
		"Waiting() bool",
		"Cancel()",
	} {
		fmt.Fprintf(b, "func (*%s) %s\n", machine, method)
	}
}
