package contextescape

import (
	"context"
	"sync"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

type waiter struct {
	cx    *core.Context
	all   []*core.Context
	byID  map[int]*core.Context
	waker core.Waker
	child core.Context
	last  call
}

type call struct{ cx *core.Context }

var global *core.Context

func (w *waiter) Poll(cx *core.Context) (int, error) {
	w.cx = cx                 // want `cx is stored, but a Context is valid only during this poll`
	w.all = append(w.all, cx) // want `cx is stored`
	w.byID[1] = cx            // want `cx is stored`
	w.last = call{cx}         // want `cx is stored`
	global = cx               // want `cx is stored`
	w.waker = cx.Waker()
	w.child = *cx.WithWaker(w.waker)
	w.cx = cx.Executor().NoWaitContext()
	return 0, core.ErrPending
}

func (w *waiter) Cancel() { w.cx = nil }

func newWaiter(co *core.Co, ch chan *core.Context) *waiter {
	ch <- co.Context()               //rousevet:ignore blocking // want `co.Context\(\) is stored`
	return &waiter{cx: co.Context()} // want `co.Context\(\) is stored`
}

func captured() core.Future[int] {
	var saved *core.Context
	return core.PollFunc[int](func(cx *core.Context) (int, error) {
		if saved == nil {
			saved = cx // want `cx is stored`
		}
		return 0, nil
	})
}

func use(*core.Context) {}

func forOneCall(cx *core.Context) call {
	local := cx
	c, p, list := call{cx}, &call{cx}, make([]*core.Context, 1)
	c.cx, list[0] = local, cx
	use(p.cx)
	return call{cx}
}

type adapter struct{ cx, entered *core.Context }

func (a *adapter) Poll(cx *core.Context) (int, error) {
	a.cx = cx
	defer func() { a.cx = nil }()
	return 0, nil
}

func (a *adapter) enter(cx *core.Context) { a.entered = cx }
func (a *adapter) leave()                 { a.entered = nil }

func goroutines(cx *core.Context, wg *sync.WaitGroup) {
	go use(cx)      // want `cx is given to another goroutine`
	go cx.WakeAll() // want `cx is given`
	go func() {
		cx.Waker().Wake() // want `cx is given`
		cx.Waker().Wake()
	}()
	wake := func() { cx.Waker().Wake() } // want `cx is given`
	go wake()
	time.AfterFunc(1, func() { cx.Waker().Wake() }) // want `cx is given`
	wg.Go(cx.WakeAll)                               // want `cx is given`

	w, ex := cx.Waker(), cx.Executor()
	go cx.Waker().Wake()
	go func(w core.Waker) { w.Wake() }(cx.Waker())
	time.AfterFunc(1, cx.Waker().Wake)
	go func() {
		w.Wake()
		core.Spawn(ex, core.AsyncVoid(func(co *core.Co) error { use(co.Context()); return nil }))
	}()
	func() { use(cx) }()
}

func nap(co *core.Co) error { return core.Do(co, core.Sleep(1)) }

func fromATask(co *core.Co) error {
	go nap(co) // want `co is given`
	return core.Do(co, future.Blocking(func(context.Context) (int, error) {
		core.Spawn(co.Context(), core.Sleep(1)) // want `co is given`
		return 0, nil
	}))
}

func acrossAwaits(co *core.Co) {
	cx := co.Context()
	core.Do(co, core.Yield(cx))
	use(cx) // want `cx is kept across an await`
	cx = co.Context()
	use(cx)
	for range 3 {
		fresh := co.Context()
		use(fresh)
		nap(co)
	}
}
