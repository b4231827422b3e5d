package gentest

import (
	_ "embed" // a blank import gives the file no name to keep clear of
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/gentest/other"
)

func TestLocalNamesMatchCoroutine(t *testing.T) {
	assert.NoError(t, CompareVoid(localTypeInCases, localTypeInCasesFuture))
	assert.NoError(t, CompareVoid(localTypeAsOperand, localTypeAsOperandFuture))
	assert.NoError(t, CompareVoid(localTypeNames, localTypeNamesFuture))
	assert.NoError(t, CompareVoid(hiddenBesideField, hiddenBesideFieldFuture))
	assert.NoError(t, CompareVoid(blanks, blanksFuture))
	assert.NoError(t, CompareVoid(throttle{}.quota, throttle{}.quotaFuture))
}

//rouse:future
func localTypeInCases(co *core.Co, e *Env) error {
	type event struct{ n int }
	events := make(chan event, 1)
	for _, x := range []any{event{1}, &event{3}, nil} {
		switch x := x.(type) {
		case event:
			e.Log(core.Do(co, e.Wait(x.n)), x)
			events <- x
		case *event:
			e.Log(core.Do(co, e.Wait(x.n)))
		}
		select {
		case got, ok := <-events:
			e.Log(core.Do(co, e.Wait(got.n)), got, ok)
		default:
		}
	}
	return nil
}

//rouse:future
func localTypeAsOperand(co *core.Co, e *Env) error {
	type row struct {
		n    int
		next *row
	}
	type count int
	rows := []row{{n: 1}, {n: 3, next: &row{n: 5}}}
	at := func(i int) row { return rows[i] }
	for _, r := range rows {
		e.Log(at(1).next.n, r.n, core.Do(co, e.Wait(r.n)))
	}
	for i, r := range [2]row{at(1), at(0)} {
		for j := range count(2) {
			e.Later(func() { e.Log(j) })
			e.Log(core.Do(co, e.Wait(r.n)), i, j)
		}
	}
	for k, r := range map[count]row{1: at(0)} {
		e.Log(core.Do(co, e.Wait(r.n)), k, r)
	}
	var last row
	e.Log(last, core.Do(co, e.Wait(1)))
	last = at(0)
	e.Log(core.Do(co, e.Wait(1)), last)
	for _, row := range rows {
		e.Log(row.n, last.n)
	}
	return nil
}

//rouse:future
func localTypeNames(co *core.Co, e *Env) error {
	type state struct{ n int }
	s := state{1}
	if s.n > 0 {
		type reply struct{ ok bool }
		e.Log(fmt.Sprintf("%#v", reply{true}))
	}
	err := core.Do(co, e.Wait(s.n))
	if s.n > 0 {
		type reply struct{ text string }
		e.Log(fmt.Sprintf("%#v %#v", reply{"hi"}, s))
	}
	return err
}

//rouse:future
func hiddenBesideField(co *core.Co, e *Env) error {
	step, err := other.TryHide(e.Wait(1))
	e.Log(core.Do(co, step))
	return err
}

//rouse:future
func blanks(co *core.Co, e *Env) error {
	for _, n := range []int{1} {
		_, _ = e.Int(n), func(_ int) {}
	}
	return core.Do(co, e.Wait(1))
}

var quota = 100

type throttle struct{}

//rouse:future
func (throttle) quota(co *core.Co, e *Env) error {
	if quota := e.Int(1); quota > 0 {
		e.Log(quota)
	} else {
		e.Log(core.Do(co, e.Wait(quota)))
	}
	e.Log(quota)
	return nil
}
