package unawaited

import "github.com/rouse-rt/rouse/core"

var kept []core.Future[core.Void]

func dropped() {
	core.Sleep(1)       // want future of core.Sleep is never awaited
	_ = core.Sleep(1)   // want never awaited
	defer core.Sleep(1) // want never awaited
	go made()           // want never awaited
}

func made() core.Future[core.Void] {
	t := core.Sleep(1)
	t.Reset()
	kept = append(kept, t, core.Sleep(1))
	core.Spawn(nil, core.Sleep(1))
	core.Cancel(core.Sleep(1))
	var _ core.Future[core.Void] = (*core.Timer)(nil)
	return core.Sleep(1)
}

func prepared() *core.Timer {
	t := core.Sleep(1)
	t.Reset()
	return t
}

func stored() *core.Timer {
	t := core.Sleep(1)
	kept = append(kept, t)
	return t
}

func throughHelpers() {
	polled := func(t *core.Timer) *core.Timer {
		t.Poll(nil)
		return t
	}
	polled(core.Sleep(1))
	stored()
	prepared() // want future of prepared is never awaited
}
