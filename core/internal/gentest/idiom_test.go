package gentest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	. "strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestIdiomsMatchCoroutine(t *testing.T) {
	assert.NoError(t, Compare(retries, retriesFuture))
	assert.NoError(t, Compare(buffers, buffersFuture))
	assert.NoError(t, CompareVoid(everyPosition, everyPositionFuture))
	assert.NoError(t, CompareVoid(drainsMap, drainsMapFuture))
	assert.NoError(t, Compare(takesOurNames, takesOurNamesFuture))
	assert.NoError(t, Compare(walksTree, walksTreeFuture))
	assert.NoError(t, CompareVoid(constants, constantsFuture))
	assert.NoError(t, Compare(returnsFromIterator, returnsFromIteratorFuture))
}

//rouse:future
func retries(co *core.Co, e *Env) (_ string, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	defer func() { err = errors.Join(err, ctx.Err()) }()
	for attempt, delay := 0, time.Millisecond; attempt < 3; attempt, delay = attempt+1, min(2*delay, time.Second) {
		e.Later(func() { e.Log(attempt, delay) })
		n, err := core.Await(co, e.Wait(7+attempt*7/2))
		if err == nil {
			return Itoa(n), nil
		}
	}
	return "", ErrRange
}

//rouse:future
func buffers(co *core.Co, e *Env) ([]byte, error) {
	var head [4]byte
	var text strings.Builder
	var frame struct {
		body bytes.Buffer
		sum  [2]byte
	}
	rest, write, sum := head[1:], frame.body.WriteByte, frame.sum[:]
	for i := range rest {
		rest[i] = byte(e.Must(core.Await(co, e.Wait(2*i+1))))
		sum[i%2] += rest[i]
		text.WriteString(Itoa(i))
		e.Log(write(rest[i]))
	}
	e.Later(func() { e.Log(rest, sum) })
	e.Log(text.String(), frame.body.Bytes(), frame.sum)
	return head[:], nil
}

//rouse:future
func everyPosition(co *core.Co, e *Env) error {
	table, list := map[int][]int{}, []int{0, 1, 2, 3}
	table[e.Must(core.Await(co, e.Wait(1)))] = append(table[e.Int(1)], e.Must(core.Await(co, e.Wait(3))))
	list[e.Must(core.Await(co, e.Wait(1)))] <<= e.Must(core.Await(co, e.Wait(3)))
	list[e.Must(core.Await(co, e.Wait(0)))]++
	got, ok := table[e.Must(core.Await(co, e.Wait(1)))]
	var a, b any = e.Int(2), list[e.Int(1):e.Must(core.Await(co, e.Wait(3))):e.Int(4)]
	e.Log(got, ok, a, b, &struct{ a, b int }{b: e.Int(1), a: e.Must(core.Await(co, e.Wait(5)))})
	for i := 0; i < 4 && (i == 0 || core.Do(co, e.Wait(i)) == nil); i += e.Must(core.Await(co, e.Wait(1))) {
		switch e.Must(core.Await(co, e.Wait(i))) {
		default:
			fallthrough
		case e.Int(9), e.Must(core.Await(co, e.Wait(1))):
			continue
		case 2:
		}
		ch := make(chan float64, 1)
		ch <- float64(e.Must(core.Await(co, e.Wait(3)))) / 2
		e.Log(<-ch, cmp.Or(core.Do(co, e.Wait(1)), core.Do(co, e.Wait(7))))
	}
	defer e.Log(core.Await(co, e.Wait(1)))
	return nil
}

//rouse:future
func drainsMap(co *core.Co, e *Env) error {
	pending, rounds := map[any]error{nil: nil, 1: ErrRange, "x": nil}, 0
	for key, err := range pending {
		_, _, _ = key, err, core.Do(co, e.Wait(1))
		maps.DeleteFunc(pending, func(any, error) bool { return true })
		rounds++
	}
	e.Log(rounds)
	return nil
}

//rouse:future
func takesOurNames(co *core.Co, e *Env) (result int, failure error) {
	m, cx, state, nested, waiting, errors, reflect, utf8 := 1, 2, 3, 4, 5, 6, 7, 8
	len, new, nil, true, any, append := 9, 10, 11, 12, 13, 14
	defer func(panicked, at int) { e.Log(panicked, at, state, len) }(m, cx)
done:
	for index, r := range "é" {
		for part := range map[int]int{1: 1} {
			defer e.Log(index, r)
			if result, failure = core.Await(co, e.Wait(part)); result > 0 {
				break done
			}
		}
	}
	core := fmt.Sprint(m, cx, nested, waiting, errors, reflect, utf8, new, nil, true, any, append)
	e.Log(core)
	return
}

type tree[K cmp.Ordered] struct {
	key  K
	kids []*tree[K]
}

//rouse:future
func (t *tree[Key]) walk(co *core.Co, e *Env, _ string, path ...Key) ([]Key, error) {
	path = append(slices.Clip(path), t.key)
	for _, kid := range t.kids {
		var err error
		if path, err = kid.walk(co, e, "", path...); err != nil {
			return nil, err
		}
	}
	return path, core.Do(co, e.Wait(len(path)))
}

//rouse:future
func walksTree(co *core.Co, e *Env) ([]string, error) {
	root := tree[string]{"a", []*tree[string]{{key: "b"}, {"c", []*tree[string]{{key: "d"}}}}}
	return root.walk(co, e, "")
}

//rouse:future
func constants(co *core.Co, e *Env) error {
	const (
		first = 1 << (10 * iota)
		second
		huge = 1 << 100
	)
	ratio, letter, wave := 1.0, 'a', 2i
	var wide uint64 = huge >> 37
	var boxed any = second
	for i := range uint8(first) {
		const first = "inner"
		e.Log(core.Do(co, e.Wait(1)), first, i)
	}
	e.Log(fmt.Sprintf("%#v", []any{ratio / 2, letter, wave, wide, boxed, first}))
	return nil
}

//rouse:future
func returnsFromIterator(co *core.Co, e *Env) (int, error) {
	n, err := core.Await(co, e.Wait(1))
	for v := range func(yield func(int) bool) { defer e.Log("stopped", n); yield(5) } {
		return v + n, err
	}
	return 0, nil
}
