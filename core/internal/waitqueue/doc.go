// Package waitqueue is the first-come-first-served line behind channels and
// locks.
//
// A [Queue] hands out permits. What a permit stands for is up to its owner: a
// value, room for one, a lock. The owner counts them, and its mutex guards the
// queue. A waiter is granted its permits and woken, and collects them in a later
// poll. A grant moves nothing but a count, so it can always be passed on.
//
// A place in line belongs to a waker, not to a future. Every future that is
// polled with that waker, and asks for as many permits, shares the place and may
// collect its grant. The others get back in line when they are polled, which the
// grant's wake has seen to.
//
// A future that is dropped or set aside says nothing, and nor does a task that
// ends. So a grant that somebody else wants expires if its task is polled and
// does not collect it, and the places of ended tasks and finished wakers are
// dropped as the queue comes upon them.
//
// A method that returns a waker, which may be nil, leaves it to the owner to
// wake it once, outside the lock: a wake can be a system call, or a user's code.
package waitqueue
