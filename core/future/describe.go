package future

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

func (c *child[T, F]) Describe(d *core.Description) {
	if !c.over {
		core.Describe(d, c.f)
	}
}

func (m *mapped[T, U, F]) Describe(d *core.Description) { m.source.Describe(d) }

func (r *released[T, F]) Describe(d *core.Description) { r.work.Describe(d) }

func (m *member[T]) Describe(d *core.Description) { m.work.Describe(d) }

func (c *chain[T, U, F, G]) Describe(d *core.Description) {
	c.first.Describe(d)
	c.second.Describe(d)
}

// Describe implements [core.Describer].
func (k *Kept[T]) Describe(d *core.Description) {
	if k.work.over {
		d.Add("nothing: a Kept that has ended")
	}
	k.work.Describe(d)
}

func (t *timeout[T, F]) Describe(d *core.Description) {
	d.Add("with a time limit")
	t.work.Describe(d)
}

func (b *bound[T, F]) Describe(d *core.Description) {
	d.Add("until a context ends")
	b.work.Describe(d)
}

func (j *join[A, B, FA, FB]) Describe(d *core.Description) {
	d.Add("all of")
	j.a.Describe(d)
	j.b.Describe(d)
}

func (j *joinAll[T, F]) Describe(d *core.Description) { j.set.describe(d, "all of") }

func (r *race[T]) Describe(d *core.Description) { r.set.describe(d, "the first of") }

func (r *selection[A, B, C, D, E, F, G, H, FA, FB, FC, FD, FE, FF, FG, FH]) Describe(d *core.Description) {
	d.Add("a select of")
	for i, arm := range []any{r.a, r.b, r.c, r.d, r.e, r.f, r.g, r.h} {
		if r.live&(1<<i) != 0 {
			core.Describe(d, arm)
		}
	}
}

func (never[T]) Describe(d *core.Description) { d.Add("nothing: future.Never") }

func (*done) Describe(d *core.Description) { d.Add("the end of a context") }

func (*next[T]) Describe(d *core.Description) { d.Add("the next result of a Group") }

func (drain[T]) Describe(d *core.Description) { d.Add("the end of a Group") }

func (*caught) Describe(d *core.Description) { d.Add("a signal") }

// Describe implements [core.Describer].
func (RecvFuture[T]) Describe(d *core.Description) { d.Add("a receive from a Go channel") }

// Describe implements [core.Describer].
func (*SendFuture[T]) Describe(d *core.Description) { d.Add("a send on a Go channel") }

func (c *call[T]) Describe(d *core.Description) {
	if c.started.Load() {
		d.Add("a blocking call of " + c.TaskName())
	} else {
		d.Add("room in a Pool for a blocking call of " + c.TaskName())
	}
}

// describedChildren is how many unfinished children of a set a dump shows.
const describedChildren = 8

func (c *futureSet[T, F]) describe(d *core.Description, heading string) {
	d.Add(heading)
	for i, shown := 0, 0; i < len(c.children) && shown < describedChildren; i++ {
		if !c.children[i].over {
			c.children[i].Describe(d)
			shown++
		}
	}
	if c.left > describedChildren {
		d.Add("and more")
	}
}
