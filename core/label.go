package core

// SetLabel gives the current task a label, such as a user's name or a peer's
// address, which [DumpTasks] shows. It replaces an earlier one, and the
// empty label removes it. Only a task that has a label pays for it.
func (cx *Context) SetLabel(label string) {
	switch ex := cx.ex; {
	case ex.task == nil || ex.task.Done(): // NoWaitContext, or deferred work
	case label == "":
		ex.removeLabel(ex.task)
	case ex.labels == nil:
		ex.labels = map[*Task]string{ex.task: label}
	default:
		ex.labels[ex.task] = label
	}
}

func (ex *Executor) removeLabel(t *Task) {
	if delete(ex.labels, t); len(ex.labels) == 0 {
		ex.labels = nil // a map never shrinks
	}
}
