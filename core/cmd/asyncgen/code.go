package main

import (
	"go/token"
	"go/types"
	"iter"
	"strconv"
	"strings"
)

// A piece is a bit of Go source. All but text are holes, which the printer
// fills once liveness has decided where each variable lives.
type piece interface{ print(p *printer) }

type (
	code     []piece
	text     string
	line     token.Pos                   // a //line directive; NoPos returns to the generated file
	midLine  token.Pos                   // a /*line*/ directive
	imported struct{ path, name string } // a package's name

	// A *variable as a piece reads the variable. These are its other uses.
	written  struct{ *variable } // it is assigned, as a whole
	captured struct{ *variable } // a closure mentions it
	address  struct{ *variable } // its address is taken
	operand  struct{ *variable } // it is read, and a selector, index or call follows
)

const blank = text("_")

var corePackage = imported{corePath, "core"}

func importOf(p *types.Package) imported { return imported{p.Path(), p.Name()} }

// form puts the pieces in place of the dollar signs of a template.
func form(template string, pieces ...piece) (c code) {
	for i, part := range strings.Split(template, "$") {
		if i > 0 {
			c = append(c, pieces[i-1])
		}
		c = append(c, text(part))
	}
	return c
}

func join[P piece](list []P, separator text) (c code) {
	for i, p := range list {
		c = append(c, when(i > 0, separator), p)
	}
	return c
}

func commas[P piece](list []P) code { return join(list, ", ") }

func when(condition bool, p piece) code {
	if condition {
		return code{p}
	}
	return nil
}

func number[N int | int64](n N) text { return text(strconv.FormatInt(int64(n), 10)) }

// leaves yields the pieces of c, however deeply they nest.
func (c code) leaves() iter.Seq[piece] { return func(yield func(piece) bool) { c.walk(yield) } }

func (c code) walk(yield func(piece) bool) bool {
	for _, p := range c {
		if inner, ok := p.(code); ok && !inner.walk(yield) || !ok && !yield(p) {
			return false
		}
	}
	return true
}

// variables yields each mention of a variable in c, and the variable.
func (c code) variables() iter.Seq2[piece, *variable] {
	return func(yield func(piece, *variable) bool) {
		c.walk(func(p piece) bool {
			mention, ok := p.(interface{ self() *variable })
			return !ok || yield(p, mention.self())
		})
	}
}

// A variable is one that is declared beside an await, in a scope that lowering
// flattens, or one that lowering makes. Others stay as the user wrote them.
type variable struct {
	name string
	typ  types.Type
	obj  types.Object // nil if lowering made it
	pos  token.Pos

	declared code // the type as the source gives it, if that is valid in a field

	pinned bool // Cancel or a defer needs it, so it is a field whatever liveness finds

	// Liveness decides these.
	home  home
	boxed bool // its home holds a pointer to it, since it has an identity
	read  bool
}

func (v *variable) self() *variable { return v }

type home int

const (
	nowhere home = iota // no reachable code mentions it
	inBlock             // declared as the user would, between two labels
	inPoll              // declared at the top of Poll
	inField
)

// A label is a place to jump to. As a piece it is a goto.
type label struct {
	name  string
	state int // if not 0, the machine resumes here in this state
}

// An instr is a label or a statement, in the flat list that a body is lowered to.
type instr struct {
	label *label
	pos   token.Pos
	code  code // the statement or, if there are targets, the values; nil for zero values
	final bool // control does not go on to the next instr

	targets  code        // the left side of an assignment
	declares []*variable // the targets that are new
	converts bool        // the values may not have the targets' types
	renews   bool        // the target, if boxed, moves to a new box
	sets     []*variable // assigned inside code, on every path that reads them

	clears []*variable // for a label that resumes: fields to let go of first
}

func (in *instr) all() code { return code{in.targets, in.code} }
