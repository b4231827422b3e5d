package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// HeldLock reports an await while a sync.Mutex or sync.RWMutex is held.
var HeldLock = newAnalyzer("heldlock", `report a sync.Mutex that is held across an await

The next task of the executor to want the mutex blocks the goroutine on which
the holder would have gone on, and so neither ever does.`, findHeldLocks)

// A hold is a mutex that has been locked.
type hold struct {
	mutex string
	call  *ast.CallExpr
}

func findHeldLocks(p *pass) {
	for fn := range p.functions() {
		guards := p.lockGuards(fn.body)
		if len(guards) == 0 || p.passesUnlockOn(fn.body) {
			continue
		}
		flow[hold]{
			step: func(n ast.Node, held set[hold]) {
				if call, ok := n.(*ast.CallExpr); ok {
					p.stepLocks(call, held)
				}
			},
			branch: func(cond ast.Expr, outcome bool, held set[hold]) {
				if !outcome {
					held.remove(func(h hold) bool { return guards[h.call] == types.ExprString(cond) })
				}
				if not, ok := ast.Unparen(cond).(*ast.UnaryExpr); ok && not.Op == token.NOT {
					cond, outcome = not.X, !outcome
				}
				if call, ok := ast.Unparen(cond).(*ast.CallExpr); ok && outcome && p.mutexOp(call) == "TryLock" {
					held[hold{p.mutexOf(call), call}] = true
				}
			},
		}.run(p, fn.body)
	}
}

// lockGuards returns the calls that lock, each with the condition of the if whose
// body it is in, or "". A later if with that condition is taken to go the same way.
func (p *pass) lockGuards(body *ast.BlockStmt) map[*ast.CallExpr]string {
	guards := map[*ast.CallExpr]string{}
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && strings.HasSuffix(p.mutexOp(call), "Lock") {
			guards[call] = ""
			for _, outer := range stack {
				if stmt, ok := outer.(*ast.IfStmt); ok && contains(stmt.Body, call.Pos()) {
					guards[call] = types.ExprString(stmt.Cond)
				}
			}
		}
		return true
	})
	return guards
}

// passesUnlockOn reports whether a body has an Unlock as a value, as in
// sync.OnceFunc(mu.Unlock). There is no telling when that is called.
func (p *pass) passesUnlockOn(body *ast.BlockStmt) (found bool) {
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if method, ok := n.(*ast.SelectorExpr); ok && mutexMethod(p.TypesInfo.Uses[method.Sel]) == "Unlock" {
			call, ok := stack[len(stack)-1].(*ast.CallExpr)
			found = found || !ok || call.Fun != method
		}
		return true
	})
	return found
}

func (p *pass) stepLocks(call *ast.CallExpr, held set[hold]) {
	switch p.mutexOp(call) {
	case "Lock":
		if !p.isUnshared(receiver(call)) {
			held[hold{p.mutexOf(call), call}] = true
		}
	case "Unlock":
		held.remove(func(h hold) bool { return h.mutex == p.mutexOf(call) })
	default:
		held.remove(func(h hold) bool { return p.unlocksForCaller(call, h) })
		if len(held) > 0 && p.awaits(call) {
			first := slices.MinFunc(held.list(), func(a, b hold) int { return int(a.call.Pos() - b.call.Pos()) })
			p.report(call, "%s, locked on line %d, is held across this await, so a task that wants it deadlocks the executor; "+
				"unlock it first, or use a tasksync.Mutex", types.ExprString(receiver(first.call)), p.line(first.call.Pos()))
		}
	}
}

// isUnshared reports whether a mutex is a local variable that no other task can want:
// its function only ever calls its methods, and no closure sees it.
func (p *pass) isUnshared(mutex ast.Expr) bool {
	v := p.variable(mutex)
	if v == nil || v.Kind() != types.LocalVar || !is[*types.Struct](v.Type()) || !strings.HasPrefix(typeName(v.Type()), "sync.") {
		return false
	}
	unshared := true
	ast.PreorderStack(p.fileOf(v.Pos()), nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && p.TypesInfo.Uses[id] == v {
			call, ok := stack[len(stack)-2].(*ast.CallExpr)
			unshared = unshared && ok && receiver(call) == id && !slices.ContainsFunc(stack, func(outer ast.Node) bool {
				_, ok := outer.(*ast.FuncLit)
				return ok && !contains(outer, v.Pos())
			})
		}
		return true
	})
	return unshared
}

// unlocksForCaller reports whether call leads to an Unlock of a mutex like h's that
// no Lock precedes. There the mutex has another name, so only its type is compared.
func (p *pass) unlocksForCaller(call *ast.CallExpr, h hold) (unlocks bool) {
	p.reaches(call, func(inner *ast.CallExpr) bool {
		op := p.mutexOp(inner)
		if op == "" || typeName(p.TypesInfo.TypeOf(receiver(inner))) != typeName(p.TypesInfo.TypeOf(receiver(h.call))) {
			return false
		}
		unlocks = op == "Unlock"
		return true
	})
	return unlocks
}

func (p *pass) mutexOp(call *ast.CallExpr) string { return mutexMethod(p.callee(call)) }

// mutexMethod returns "Lock", "TryLock" or "Unlock", for a read lock too, or "".
func mutexMethod(obj types.Object) string {
	for _, prefix := range []string{"sync.Mutex.", "sync.RWMutex.", "sync.Locker."} {
		if method, ok := strings.CutPrefix(funcName(obj), prefix); ok && method != "RLocker" {
			return strings.Replace(method, "R", "", 1)
		}
	}
	return ""
}

// mutexOf names the mutex of a call, the same for s.Lock and s.Mutex.Unlock.
func (p *pass) mutexOf(call *ast.CallExpr) string {
	if pl := p.placeOf(receiver(call)); pl.valid() {
		return pl.String()
	}
	return types.ExprString(receiver(call))
}
