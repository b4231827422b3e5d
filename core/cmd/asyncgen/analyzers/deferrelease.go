package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
)

// DeferRelease reports a deferred Release of a netio.Buffer in a loop that borrows them.
var DeferRelease = newAnalyzer("deferrelease", `report defer buf.Release() in a loop

The defers run when the function returns, so until then a connection keeps a
pooled buffer for every read that it has made.`, findDeferredReleases)

const bufferType = corePath + "/netio.Buffer"

// A deferral is a deferred Release that has not run yet.
type deferral struct {
	stmt          *ast.DeferStmt
	borrowedSince bool // false in a loop over buffers that the function had already
}

func findDeferredReleases(p *pass) {
	isRelease := func(call *ast.CallExpr) bool { return p.calleeName(call) == bufferType+".Release" }
	for fn := range p.functions() {
		flow[deferral]{step: func(n ast.Node, waiting set[deferral]) {
			switch n := n.(type) {
			case *ast.DeferStmt:
				if waiting[deferral{n, true}] {
					p.report(n, "a Release that is deferred in a loop keeps every buffer until the function returns; "+
						"release it in the loop, or move the loop's body to a function")
				} else if p.reaches(n.Call, isRelease) {
					waiting[deferral{n, false}] = true
				}
			case *ast.CallExpr:
				if len(waiting) > 0 && p.givesBuffer(n) {
					for _, d := range waiting.list() {
						waiting[deferral{d.stmt, true}] = true
					}
				}
			}
		}}.run(p, fn.body)
	}
}

func (p *pass) givesBuffer(call *ast.CallExpr) bool {
	t := p.TypesInfo.TypeOf(call)
	if results, ok := t.(*types.Tuple); ok {
		return slices.ContainsFunc(slices.Collect(results.Variables()), func(v *types.Var) bool { return pointsTo(v.Type(), bufferType) })
	}
	return pointsTo(t, bufferType) || typeName(t) == corePath+"/netio.BorrowFuture"
}
