package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Borrowed reports a borrowed frame or message that is used after the next read.
var Borrowed = newAnalyzer("borrowed", `report a borrowed frame that is used after the next read

The result of a read with Borrow lies in the reader's buffer. After the next read
it may show other bytes, even those of another connection.`, findStaleFrames)

// A loan says that a place holds bytes of a reader's buffer.
type loan struct {
	holder place
	reader place
	ended  token.Pos // of the call that took the bytes back; NoPos while they are valid
}

func findStaleFrames(p *pass) {
	for fn := range p.functions() {
		if !p.borrows(fn.body) {
			continue
		}
		harmless := p.harmlessUses(fn.body)
		flow[loan]{step: func(n ast.Node, loans set[loan]) {
			switch n := n.(type) {
			case *ast.Ident, *ast.SelectorExpr:
				if !harmless[n] {
					p.checkUse(n.(ast.Expr), loans)
				}
			case *ast.CallExpr:
				endLoans(loans, p.readersOf(n, map[*ast.CallExpr]bool{}), n.Pos())
				if p.dropsFrames(n) {
					loans.remove(func(l loan) bool { return l.holder.within(p.placeOf(n.Args[0])) })
				}
			case *ast.RangeStmt:
				p.checkNextElement(n, loans)
				p.assignLoans([]ast.Expr{n.Key, n.Value}, [][]share{nil, p.elementShares(n.Value, n.X, loans)}, loans)
			case *ast.AssignStmt, *ast.ValueSpec:
				lhs, rhs := assignments(n)
				shares := make([][]share, len(lhs))
				for i := range lhs {
					if len(lhs) == len(rhs) {
						shares[i] = p.sharesOf(rhs[i], loans)
					} else if len(rhs) == 1 && holdsBytes(p.TypesInfo.TypeOf(lhs[i])) {
						shares[i] = p.sharesOf(rhs[0], loans)
					}
				}
				p.assignLoans(lhs, shares, loans)
			}
		}}.run(p, fn.body)
	}
}

func (p *pass) borrows(body *ast.BlockStmt) (found bool) {
	evaluate(body, func(n ast.Node) {
		if call, ok := n.(*ast.CallExpr); ok {
			_, borrows := borrowedFields[p.calleeName(call)]
			found = found || borrows
		}
	})
	return found
}

// harmlessUses returns the expressions that name a place without looking at its bytes.
func (p *pass) harmlessUses(body *ast.BlockStmt) map[ast.Node]bool {
	harmless := map[ast.Node]bool{}
	evaluate(body, func(n ast.Node) {
		var uses []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				uses = append(uses, lhs, containerOf(lhs))
			}
		case *ast.ValueSpec:
			uses, _ = assignments(n)
		case *ast.RangeStmt:
			uses = []ast.Expr{n.Key, n.Value}
		case *ast.SelectorExpr:
			if p.placeOf(n).valid() { // the field is checked, not the whole
				uses = []ast.Expr{n.X, n.Sel}
			}
		case *ast.BinaryExpr: // a slice is compared with nil only
			uses = []ast.Expr{n.X, n.Y}
		case *ast.SliceExpr:
			if isEmptied(n) && !isBytes(p.TypesInfo.TypeOf(n)) {
				uses = []ast.Expr{n.X}
			}
		case *ast.CallExpr:
			if name := p.builtin(n); name == "len" || name == "cap" || p.dropsFrames(n) {
				uses = n.Args
			}
		}
		for _, e := range uses {
			harmless[ast.Unparen(e)] = true
		}
	})
	return harmless
}

// dropsFrames reports whether call clears a list or a map, and not the bytes of a frame.
func (p *pass) dropsFrames(call *ast.CallExpr) bool {
	return p.builtin(call) == "clear" && len(call.Args) == 1 && !isBytes(p.TypesInfo.TypeOf(call.Args[0]))
}

func (p *pass) checkUse(e ast.Expr, loans set[loan]) {
	used := p.placeOf(e)
	p.reportEnded(e, loans, func(l loan) bool {
		// What is given a pointer may well use only the other fields.
		return l.holder == used || l.holder.within(used) && !is[*types.Pointer](p.TypesInfo.TypeOf(e))
	})
}

// checkNextElement checks what a loop ranges over, which it looks at in every iteration.
func (p *pass) checkNextElement(loop *ast.RangeStmt, loans set[loan]) {
	p.reportEnded(loop.X, loans, func(l loan) bool {
		return loop.Value != nil && len(p.sharesOf(loop.X, set[loan]{{holder: l.holder, reader: l.reader}: true})) > 0
	})
}

// reportEnded reports e if it uses a loan that has ended.
func (p *pass) reportEnded(e ast.Expr, loans set[loan], uses func(loan) bool) {
	ended := slices.DeleteFunc(loans.list(), func(l loan) bool { return !l.ended.IsValid() || !uses(l) })
	if len(ended) > 0 {
		first := slices.MinFunc(ended, func(a, b loan) int { return int(a.ended - b.ended) })
		p.report(e, "%s holds bytes that were borrowed from %s only until line %d; read without Borrow, or copy them before then",
			types.ExprString(e), first.reader, p.line(first.ended))
	}
}

func endLoans(loans set[loan], readers []place, at token.Pos) {
	for _, l := range loans.list() {
		if !l.ended.IsValid() && slices.Contains(readers, l.reader) {
			delete(loans, l)
			loans[loan{l.holder, l.reader, at}] = true
		}
	}
}

// assignLoans gives each of lhs the shares of the same index, in place of those it had.
func (p *pass) assignLoans(lhs []ast.Expr, shares [][]share, loans set[loan]) {
	for i, e := range lhs {
		holder := p.placeOf(e)
		// Once a reader's variable names another reader, its reads end no earlier loan.
		loans.remove(func(l loan) bool { return l.holder.within(holder) || !l.ended.IsValid() && l.reader.within(holder) })
		_, whole := ast.Unparen(e).(*ast.Ident)
		if container := containerOf(e); container != nil {
			holder = p.placeOf(container)
		}
		for _, s := range shares[i] {
			if !whole {
				s.fields = "" // or x.next = x would make places without end
			}
			if holder.valid() {
				loans[loan{holder: holder.field(s.fields), reader: s.reader}] = true
			}
		}
	}
}

// containerOf returns the x of x[i], or nil.
func containerOf(e ast.Expr) ast.Expr {
	if element, ok := ast.Unparen(e).(*ast.IndexExpr); ok {
		return element.X
	}
	return nil
}
