package analyzers

import (
	"go/ast"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/cfg"
)

// A set holds the facts that are true on at least one path to a point.
type set[F comparable] map[F]bool

func (s set[F]) list() []F { return slices.Collect(maps.Keys(s)) }

func (s set[F]) remove(matches func(F) bool) {
	maps.DeleteFunc(s, func(fact F, _ bool) bool { return matches(fact) })
}

// A flow carries facts along every path through a function. Its functions may be
// called several times for one node, and must make a finite number of facts.
type flow[F comparable] struct {
	// step is given each node as [evaluate] gives it, and a range statement at the
	// start of each iteration.
	step func(n ast.Node, facts set[F])
	// branch, if not nil, is told the outcome of the condition of an if or a for.
	branch func(cond ast.Expr, outcome bool, facts set[F])
}

func (f flow[F]) run(p *pass, body *ast.BlockStmt) {
	entry := cfg.New(body, p.mayReturn).Blocks[0]
	before := map[*cfg.Block]set[F]{entry: {}}
	for queue := []*cfg.Block{entry}; len(queue) > 0; queue = queue[1:] {
		block := queue[0]
		after := maps.Clone(before[block])
		if block.Kind == cfg.KindRangeBody {
			f.step(block.Stmt, after)
		}
		for _, n := range block.Nodes {
			evaluate(n, func(n ast.Node) { f.step(n, after) })
		}
		for i, next := range block.Succs {
			facts := maps.Clone(after)
			if cond := condition(block); cond != nil && f.branch != nil {
				f.branch(cond, i == 0, facts)
			}
			known, seen := before[next]
			if maps.Copy(facts, known); !seen || len(facts) > len(known) {
				before[next] = facts
				queue = append(queue, next)
			}
		}
	}
}

// condition returns what decides between a block's successors, or nil.
func condition(block *cfg.Block) ast.Expr {
	if len(block.Succs) == 2 {
		switch stmt := block.Succs[0].Stmt.(type) {
		case *ast.IfStmt:
			return stmt.Cond
		case *ast.ForStmt:
			return stmt.Cond
		}
	}
	return nil
}

func (p *pass) mayReturn(call *ast.CallExpr) bool {
	name := p.calleeName(call)
	exits := []string{"os.Exit", "runtime.Goexit", "log.Fatal", "log.Panic", "log.Logger.Fatal", "testing.common.Fatal", "testing.common.FailNow"}
	return p.builtin(call) != "panic" && !slices.ContainsFunc(exits, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// evaluate visits the nodes under root, each after its operands. It leaves out
// what runs at another time: the body of a function literal, and the call that a
// go or defer statement makes.
func evaluate(root ast.Node, visit func(ast.Node)) {
	var stack []ast.Node
	ast.Inspect(root, func(n ast.Node) bool {
		if _, ok := n.(*ast.FuncLit); ok {
			return false
		}
		if n != nil {
			stack = append(stack, n)
			return true
		}
		n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if len(stack) == 0 || !isPostponing(stack[len(stack)-1]) {
			visit(n)
		}
		return true
	})
}

func isPostponing(n ast.Node) bool {
	switch n.(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return true
	}
	return false
}

// assignments returns the two sides of an assignment or a var declaration.
func assignments(n ast.Node) (lhs, rhs []ast.Expr) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs, n.Rhs
	case *ast.ValueSpec:
		for _, name := range n.Names {
			lhs = append(lhs, name)
		}
		return lhs, n.Values
	}
	return nil, nil
}
