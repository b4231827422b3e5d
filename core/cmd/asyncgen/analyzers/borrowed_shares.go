package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// A share says that a value, or a field of it, points into a reader's buffer.
type share struct {
	fields string // as in a place
	reader place
}

// armFields are the fields of a future.Choice or a future.Pair, in order.
var armFields = []string{".First", ".Second", ".Third", ".Fourth", ".Fifth", ".Sixth", ".Seventh", ".Eighth"}

// sharesOf returns what the value of e has of loans that are still valid.
func (p *pass) sharesOf(e ast.Expr, loans set[loan]) (shares []share) {
	if pl := p.placeOf(e); pl.valid() {
		for l := range loans {
			if !l.ended.IsValid() && l.holder.within(pl) {
				shares = append(shares, share{strings.TrimPrefix(l.holder.fields, pl.fields), l.reader})
			}
		}
		return shares
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return p.sharesOf(e.X, loans)
	case *ast.SliceExpr:
		if !isEmptied(e) || isBytes(p.TypesInfo.TypeOf(e)) {
			return p.sharesOf(e.X, loans)
		}
	case *ast.IndexExpr:
		return p.elementShares(e, e.X, loans)
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			fields := ""
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				if element = pair.Value; is[*types.Struct](p.TypesInfo.TypeOf(e)) {
					fields = "." + types.ExprString(pair.Key)
				}
			}
			shares = append(shares, inField(fields, p.sharesOf(element, loans))...)
		}
	case *ast.CallExpr:
		return p.sharesOfCall(e, loans)
	}
	return shares
}

func (p *pass) elementShares(element, container ast.Expr, loans set[loan]) []share {
	if element == nil || !isBytes(p.TypesInfo.TypeOf(element)) {
		return nil
	}
	return p.sharesOf(container, loans)
}

func (p *pass) sharesOfCall(call *ast.CallExpr, loans set[loan]) (shares []share) {
	switch {
	case len(call.Args) == 0:
	case p.polled(call) != nil:
		return p.sharesOfResult(p.polled(call))
	case p.builtin(call) == "append" && !isBytes(p.TypesInfo.TypeOf(call)):
		for _, arg := range call.Args {
			shares = append(shares, inField("", p.sharesOf(arg, loans))...)
		}
	case p.builtin(call) == "append", returnsPartOfArgument(p.calleeName(call)),
		p.TypesInfo.Types[call.Fun].IsType() && isBytes(p.TypesInfo.TypeOf(call)):
		return p.sharesOf(call.Args[0], loans)
	}
	return shares
}

// sharesOfResult returns what the result of a future borrows.
func (p *pass) sharesOfResult(future ast.Expr) (shares []share) {
	call, ok := ast.Unparen(future).(*ast.CallExpr)
	if !ok {
		return nil
	}
	name := p.calleeName(call)
	if fields, ok := borrowedFields[name]; ok {
		if read, ok := ast.Unparen(receiver(call)).(*ast.CallExpr); ok && p.makesRead(read) && p.placeOf(receiver(read)).valid() {
			return []share{{fields, p.placeOf(receiver(read))}}
		}
	}
	arms := call.Args
	switch name, _ = strings.CutPrefix(name, futurePath+"."); {
	case len(arms) < 2:
		return nil
	case name == "Timeout" || name == "Deadline" || name == "WithContext":
		return p.sharesOfResult(arms[1])
	case strings.HasPrefix(name, "Select"):
		arms = arms[1:]
	case name != "Join":
		return nil
	}
	for i := range min(len(arms), len(armFields)) {
		for _, s := range p.sharesOfResult(arms[i]) {
			shares = append(shares, share{armFields[i] + s.fields, s.reader})
		}
	}
	return shares
}

// inField returns the shares of a value that holds, in the given field, one with shares.
func inField(fields string, shares []share) []share {
	for i := range shares {
		shares[i].fields = fields
	}
	return shares
}

// returnsPartOfArgument reports whether a function's results are slices of its first argument.
func returnsPartOfArgument(name string) bool {
	return slices.ContainsFunc([]string{"bytes.Trim", "bytes.Cut", "bytes.Split", "bytes.Fields", "slices.Clip"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// isEmptied reports whether e is x[:0].
func isEmptied(e *ast.SliceExpr) bool { return e.High != nil && types.ExprString(e.High) == "0" }

func isBytes(t types.Type) bool {
	return is[*types.Slice](t) && types.Identical(t.Underlying().(*types.Slice).Elem().Underlying(), types.Typ[types.Byte])
}

// holdsBytes tells the value among a call's results from its error or its bool.
func holdsBytes(t types.Type) bool { return is[*types.Slice](t) || is[*types.Struct](t) }
