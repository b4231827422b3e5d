package deferrelease

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/tasksync"
)

func echo(co *core.Co, c *netio.Conn) error {
	for {
		buf, err := core.Await(co, c.Borrow())
		if err != nil {
			return err
		}
		defer buf.Release() // want `a Release that is deferred in a loop keeps every buffer`
	}
}

func next(co *core.Co, c *netio.Conn) (*netio.Buffer, error) { return core.Await(co, c.Borrow()) }

func inALiteral(co *core.Co, c *netio.Conn) {
	for range 10 {
		if buf, err := next(co, c); err == nil {
			defer func() { buf.Release() }() // want `deferred in a loop`
		}
	}
}

func inASelect(co *core.Co, c *netio.Conn) {
	var sel future.Selector
	for {
		if won, _ := core.Await(co, future.Select2(&sel, c.Borrow(), core.Sleep(1))); won.Arm == future.First {
			defer won.First.Release() // want `deferred in a loop`
		}
	}
}

func once(co *core.Co, c *netio.Conn) {
	buf, _ := next(co, c)
	defer buf.Release()
	for {
		buf, _ := next(co, c)
		buf.Release()
	}
}

func bodyInAFunction(co *core.Co, c *netio.Conn) {
	for {
		func() {
			buf, _ := next(co, c)
			defer buf.Release()
		}()
	}
}

func retries(co *core.Co, c *netio.Conn) error {
	for {
		buf, err := next(co, c)
		if err != nil {
			continue
		}
		defer buf.Release()
		return core.Do(co, c.WriteAll(buf.Bytes()))
	}
}

func alreadyHeld(co *core.Co, c *netio.Conn, bufs []*netio.Buffer) {
	for _, buf := range bufs {
		defer buf.Release()
		core.Do(co, c.WriteAll(buf.Bytes()))
	}
}

func permits(co *core.Co, all []*tasksync.Semaphore) {
	for _, s := range all {
		core.Do(co, s.Acquire(1))
		defer s.Release(1)
	}
}
