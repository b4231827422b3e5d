package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

const (
	streamType    = corePath + "/stream.Stream"
	websocketPath = corePath + "/websocket"
)

// borrowedFields has each Borrow method, and where in its result the bytes are.
var borrowedFields = map[string]string{
	corePath + "/stream.FrameFuture.Borrow": "",
	websocketPath + ".ReadFuture.Borrow":    ".Data",
}

// endLoansAtOnce are the methods that end a reader's loans without being awaited.
var endLoansAtOnce = []string{streamType + ".PollRead", streamType + ".Discard", streamType + ".Close", streamType + ".Reset"}

func (p *pass) makesRead(call *ast.CallExpr) bool {
	name := p.calleeName(call)
	return name == websocketPath+".Conn.Read" ||
		strings.HasPrefix(name, streamType+".Read") || name == streamType+".Peek"
}

// readersOf returns the readers whose loans a call ends. A read counts when it is
// polled, not when its future is made.
func (p *pass) readersOf(call *ast.CallExpr, seen map[*ast.CallExpr]bool) (readers []place) {
	if slices.Contains(endLoansAtOnce, p.calleeName(call)) {
		return []place{p.placeOf(receiver(call))}
	}
	if p.polled(call) != nil {
		evaluate(call, func(n ast.Node) {
			if read, ok := n.(*ast.CallExpr); ok && p.makesRead(read) {
				readers = append(readers, p.placeOf(receiver(read)))
			}
		})
		return readers
	}
	fn, ok := p.called(call)
	if !ok || seen[call] {
		return nil
	}
	seen[call] = true
	evaluate(fn.body, func(n ast.Node) {
		if inner, ok := n.(*ast.CallExpr); ok && p.mayRead(inner) {
			for _, reader := range p.readersOf(inner, seen) {
				readers = append(readers, p.inCaller(reader, call, fn))
			}
		}
	})
	return readers
}

// mayRead reports whether a call is given what a read needs, or is one of a stream's.
func (p *pass) mayRead(call *ast.CallExpr) bool {
	return slices.ContainsFunc(call.Args, p.isCo) || slices.ContainsFunc(call.Args, p.isContext) ||
		slices.Contains(endLoansAtOnce, p.calleeName(call))
}

// inCaller returns the caller's name for a place in fn, which call runs.
func (p *pass) inCaller(pl place, call *ast.CallExpr, fn function) place {
	if !pl.valid() || !fn.declares(pl.root) {
		return pl
	}
	if pl.root.Kind() == types.RecvVar {
		return p.placeOf(receiver(call)).field(pl.fields)
	}
	i := 0
	for _, field := range fn.typ.Params.List {
		if at := slices.IndexFunc(field.Names, func(name *ast.Ident) bool { return p.variable(name) == pl.root }); at >= 0 && i+at < len(call.Args) {
			return p.placeOf(call.Args[i+at]).field(pl.fields)
		}
		i += max(len(field.Names), 1)
	}
	return place{}
}

// polled returns the future that a call awaits or polls, or nil.
func (p *pass) polled(call *ast.CallExpr) ast.Expr {
	switch name := p.calleeName(call); {
	case (name == corePath+".Await" || name == corePath+".Do") && len(call.Args) == 2:
		return call.Args[1]
	case strings.HasSuffix(name, ".Poll") && isFuture(p.TypesInfo.TypeOf(receiver(call))):
		return receiver(call)
	}
	return nil
}
