package pubsub

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

// Describe implements [core.Describer].
func (f *PublishFuture[M]) Describe(d *core.Description) {
	if f.waitsFor == forResume {
		d.Add("a publish, held up by a slow subscriber")
	} else {
		d.Add("a publish, for room in the backlog")
	}
}

func (*worker[M]) Describe(d *core.Description) { d.Add("its turn to deliver messages to subscribers") }

func (*lag[M]) Describe(d *core.Description) { d.Add("a slow subscriber to catch up") }
