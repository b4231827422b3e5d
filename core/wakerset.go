package core

import "math/rand/v2"

// A WakerSet holds the wakers that wait for one thing. A future that moved to
// another task looks just like a second waiter, so the set keeps every distinct
// waker: the first without allocating, the rest in a list. The zero value is
// empty. It has no lock.
type WakerSet struct {
	w Waker // nil, the only waker, or a *wakerList
}

// Add puts w in the set, if it is not there.
func (s *WakerSet) Add(w Waker) {
	if s.w == nil {
		s.w = w
	} else if s.w != w {
		s.overflow(w)
	}
}

func (s *WakerSet) overflow(w Waker) {
	list, ok := s.w.(*wakerList)
	if !ok {
		if isDone(s.w) {
			s.w = w
			return
		}
		list = &wakerList{order: []Waker{s.w}, has: map[Waker]Void{s.w: {}}}
		s.w = list
	}
	list.add(w)
}

// Take empties the set and returns what it held, for waking outside a lock.
func (s *WakerSet) Take() WakerSet {
	taken := *s
	s.w = nil
	return taken
}

// Wake empties the set and wakes what it held, oldest first. Outside a task cx
// is nil.
func (s *WakerSet) Wake(cx *Context) {
	if s.w != nil {
		s.wake(cx)
	}
}

func (s *WakerSet) wake(cx *Context) {
	w := s.w
	s.w = nil
	if cx == nil {
		w.Wake()
	} else {
		cx.Wake(w)
	}
}

// WakeOne takes the oldest waker out of the set and wakes it. It reports whether
// there was one.
func (s *WakerSet) WakeOne(cx *Context) bool {
	first := *s
	if list, ok := s.w.(*wakerList); ok && len(list.order) > 1 {
		first.w, list.order[0] = list.order[0], nil
		list.order = list.order[1:]
		delete(list.has, first.w)
	} else if s.w = nil; first.w == nil {
		return false
	}
	first.wake(cx)
	return true
}

// cancel counts one waiter as gone, without knowing which. Once as many have gone
// as there are wakers, it takes them all, to be woken so that those who still wait
// come back. So a cancellation costs one poll on average, however many wait.
func (s *WakerSet) cancel() (taken WakerSet, all bool) {
	if list, ok := s.w.(*wakerList); ok {
		if list.canceled++; list.canceled < len(list.order) {
			return WakerSet{}, false
		}
	}
	return s.Take(), true
}

type wakerList struct {
	canceled int
	order    []Waker
	has      map[Waker]Void
}

func (l *wakerList) add(w Waker) {
	if _, ok := l.has[w]; ok {
		return
	}
	if l.seemsMostlyDone() {
		old := l.order
		l.order, l.has = nil, map[Waker]Void{}
		for _, w := range old {
			if !isDone(w) {
				l.append(w)
			}
		}
	}
	l.append(w)
}

func (l *wakerList) append(w Waker) { l.order, l.has[w] = append(l.order, w), Void{} }

// Waiters that give up never say so. Sweeping when a sample finds only those
// keeps the list in proportion to the live ones, in constant time for each add.
func (l *wakerList) seemsMostlyDone() bool {
	for range 8 {
		if !isDone(l.order[rand.N(len(l.order))]) {
			return false
		}
	}
	return true
}

func (l *wakerList) Wake() {
	for _, w := range l.order {
		w.Wake()
	}
}

func isDone(w Waker) bool {
	d, ok := w.(interface{ Done() bool })
	return ok && d.Done()
}
