package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Blocking reports operations that block the goroutine, in a function that takes a *core.Co.
var Blocking = newAnalyzer("blocking", `report time.Sleep, Go channel operations and blocking Waits in a task

They stop every task of the executor. If one of those tasks was to end the wait,
it never ends. Test files are not checked.`, findBlocking)

const useBlocking = "call it inside future.Blocking"

// blockingCalls says what to do in place of each call.
var blockingCalls = map[string]string{
	"time.Sleep":                            "await core.Sleep",
	"sync.WaitGroup.Wait":                   "await a future.Group, or " + useBlocking,
	"sync.Cond.Wait":                        "await a tasksync.Notify",
	"os.Process.Wait":                       useBlocking,
	"os/exec.Cmd.Wait":                      useBlocking,
	"golang.org/x/sync/errgroup.Group.Wait": useBlocking,
	corePath + ".BlockOn":                   "await the future",
	futurePath + ".BlockOn":                 "await the future",
	corePath + ".JoinHandle.Wait":           "await the handle",
	corePath + ".Shared.Wait":               "await the Shared",
}

func findBlocking(p *pass) {
	for fn := range p.functions() {
		// Tests block a task on purpose, to put events in a known order.
		if !p.takesCo(fn) || strings.HasSuffix(p.Fset.Position(fn.body.Pos()).Filename, "_test.go") {
			continue
		}
		ast.PreorderStack(fn.body, nil, func(n ast.Node, stack []ast.Node) bool {
			if lit, ok := n.(*ast.FuncLit); ok {
				return runsInPlace(lit, stack)
			}
			if what, instead := p.blocks(n, stack); what != "" {
				p.report(n, "%s blocks every task of the executor; %s", what, instead)
			}
			return true
		})
	}
}

// runsInPlace reports whether a literal is called or deferred where it stands.
// Any other may be meant for a goroutine.
func runsInPlace(lit *ast.FuncLit, stack []ast.Node) bool {
	call, ok := stack[len(stack)-1].(*ast.CallExpr)
	return ok && call.Fun == lit && !isGo(stack[len(stack)-2])
}

func isGo(n ast.Node) bool {
	_, ok := n.(*ast.GoStmt)
	return ok
}

// blocks describes n, and what to do instead, if it can block.
func (p *pass) blocks(n ast.Node, stack []ast.Node) (what, instead string) {
	const receive = "await future.NewReceiver(ch).Recv(), or use a tasksync.Chan"
	switch n := n.(type) {
	case *ast.CallExpr:
		if instead := p.insteadOf(n); instead != "" && !isGo(stack[len(stack)-1]) {
			return types.ExprString(n.Fun), instead
		}
	case *ast.SelectStmt:
		if !slices.ContainsFunc(n.Body.List, func(s ast.Stmt) bool { return s.(*ast.CommClause).Comm == nil }) {
			return "a select with no default", "await future.Select2 or one of its kind"
		}
	case *ast.SendStmt:
		if !isSelectCase(n, stack) && !p.hasRoom(n.Chan, stack) {
			return "a send on a Go channel", "await future.Send, or use a tasksync.Chan"
		}
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && !isSelectCase(n, stack) {
			return "a receive from a Go channel", receive
		}
	case *ast.RangeStmt:
		if is[*types.Chan](p.TypesInfo.TypeOf(n.X)) {
			return "a range over a Go channel", receive
		}
	}
	return "", ""
}

func (p *pass) insteadOf(call *ast.CallExpr) string {
	name := p.calleeName(call)
	// Wait on one of our futures is the goroutine's way to await it.
	if strings.HasPrefix(name, corePath+"/") && strings.HasSuffix(name, "Future.Wait") {
		return "await the future, without Wait"
	}
	return blockingCalls[name]
}

// isSelectCase reports whether n is the operation that a case of a select waits for.
func isSelectCase(n ast.Node, stack []ast.Node) bool {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.CommClause:
			return outer.Comm == n
		case *ast.ParenExpr, *ast.ExprStmt, *ast.AssignStmt:
			n = outer
		default:
			return false
		}
	}
	return false
}
