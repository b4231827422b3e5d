package tasksync

// A Mutex is a lock that may be held across an Await. The zero value is
// unlocked.
//
// Data that is not held across an Await needs no lock among the tasks of one
// executor, and only a [sync.Mutex] among several.
type Mutex struct{ s Semaphore }

// Lock returns a future that takes the lock. If it is cancelled, the lock was
// not taken.
func (m *Mutex) Lock() AcquireFuture { return m.s.Acquire(1) }

// TryLock takes the lock if it is free and nobody waits, and reports whether it
// did.
func (m *Mutex) TryLock() bool { return m.s.TryAcquire(1) }

// Unlock passes the lock to the next in line. Any task or goroutine may call it.
// It panics if m is not locked.
func (m *Mutex) Unlock() {
	if !m.s.release(1) {
		panic("tasksync: Unlock of a Mutex that is not locked; was Lock awaited?")
	}
}
