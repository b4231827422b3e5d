package core

// Tasks spawns a task that counts the other live tasks by their [TaskName].
func (ex *Executor) Tasks() *JoinHandle[map[string]int] {
	return Spawn(ex, PollFunc[map[string]int](func(*Context) (map[string]int, error) {
		names := map[string]int{}
		for _, t := range ex.live {
			names[t.body.name()]++
		}
		for _, t := range []*Task{ex.round, ex.ready.head} {
			for ; t != nil; t = t.next {
				if t.slot == 0 && !t.Done() {
					names[t.body.name()]++
				}
			}
		}
		return names, nil
	}))
}
