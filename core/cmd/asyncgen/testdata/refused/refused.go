package refused

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/rouse-rt/rouse/core"
)

//rouse:future // want marks nothing
var stray int

//rouse:futur // want unknown directive
func misspelt(*core.Co) error { return nil }

//rouse:future
func noCo(int) error { return nil } // want first parameter

//rouse:future
func twoCos(a, b *core.Co) error { return nil } // want one *core.Co only

//rouse:future
func noError(*core.Co) int { return 0 } // want must return (T, error) or error

//rouse:future
func noResult(*core.Co) {} // want must return (T, error) or error

type box[T any] struct{}

//rouse:future
func (box[_]) blank(*core.Co) error { return nil } // want give _ a name

//rouse:future
func taken(*core.Co) error { return nil }

func takenFuture() {} // want takenFuture is generated for taken

func unmarked(*core.Co) error { return nil }

var other *core.Co

//rouse:future
func marked(co *core.Co) error {
	_ = func() error { return core.Do(co, core.Sleep(1)) } // want inside a closure
	defer func() { _ = marked(co) }()                      // want in a deferred call
	defer core.Do(co, core.Sleep(1))                       // want in a deferred call
	go marked(co)                                          // want in a go statement
	for range slices.Values([]int{1}) {
		_ = marked(co) // want range over a function
	}
	for map[error]int{}[marked(co)] = range 3 { // want left of a range clause
	}
	select {
	case make(chan error) <- marked(co): // want case of a select
	}
	_ = unsafe.Sizeof(marked(co)) // want constant expression
	_ = unmarked(co)              // want co is handed to unmarked
	fmt.Println(co)               // want co is handed to fmt.Println
	f := marked
	_ = f(co)                       // want co is handed to f
	other = co                      // want cannot be stored
	_ = co.Context                  // want cannot be stored
	_ = func() { _ = co.Context() } // want may outlive the poll
	_ = func() { _ = co.Err() }     // want call it directly in a defer
	_ = marked(other)               // want function's own co
	defer recover()                 // want stops no panic
again:
	if marked(co) != nil {
		goto again // want jumps across an await
	}
	return nil
}
