package unnameable

import (
	"encoding/binary"

	"github.com/rouse-rt/rouse/core"
)

type point struct{}

//rouse:future
func generic[T any](*core.Co, T) error { return nil }

//rouse:future
func marked(co *core.Co) error {
	order := binary.BigEndian // want binary.bigEndian cannot be named
	var array [2]int
	const size = len(array) // want depends on the variable array
	type point int          // want the local type point
	type local int
	_ = generic(co, local(size)) // want declare the type at package level
	order.PutUint16(nil, 0)
	return nil
}

//rouse:future
func twins(co *core.Co) error {
	if twins(co) != nil {
		type reply int // want the local type reply
		return twins(co)
	}
	type reply string // want the local type reply
	return nil
}

type inner struct{}

//rouse:future
func (inner) run(*core.Co) error { return nil }

type outer struct {
	inner
	runFuture int
}

//rouse:future
func promoted(co *core.Co) error {
	return outer{}.run(co) // want hides the constructor
}
