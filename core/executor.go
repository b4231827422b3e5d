package core

import (
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
)

// An Executor polls tasks, one at a time, while [BlockOn] runs it. Tasks never
// move between executors; more cores mean more executors.
type Executor struct {
	// Only the running loop, and the tasks that it polls, touch these.
	cx           Context
	budget       int // operations left in this poll
	bytesSpent   int
	lastTry      bool  // inside LastTry
	heldBack     int   // bytes that wait for deferred
	task         *Task // being polled or cancelled
	round        *Task // what is left of the tasks that were ready together
	ready        taskQueue
	live         []*Task    // those that have waited and not ended
	lastPolls    []lastPoll // of each task in live
	wakerTaken   lastPoll   // tookWaker, once this poll has called Context.Waker
	labels       map[*Task]string
	main         *Task // BlockOn's own
	draining     error // if set, every task is cancelled with it
	deferred     []Deferred
	canceled     []canceledTimer  // in this poll, and not waited for again
	rechecking   bool             // this poll follows a cancelled timer
	reminders    map[*Task]*Timer // see recheck.go
	taskWatchers WakerSet
	idleCos      []*Co
	fault        fault
	pacer        pacer
	meter        loadMeter
	profile      profileLabels
	counts       counts
	wheel        wheel
	reactor      Reactor   // says itself which of its fields others touch
	awaitSite    awaitSite // see Co.inspect

	// Any goroutine.
	stall       stallWatch
	published   publishedCounts
	logger      *slog.Logger
	sleeping    atomic.Bool // the loop is in, or about to enter, a Wait that blocks
	closing     atomic.Bool // set under mu
	inbox       inbox
	uncollected uncollected

	mu       sync.Mutex
	running  bool
	closed   chan struct{}
	closeErr error // written before closed is closed
}

// An Option configures [NewExecutor].
type Option func(*Executor)

// WithPoller lets the executor's tasks wait for descriptors. The executor owns
// p and closes it.
func WithPoller(p Poller) Option { return func(ex *Executor) { ex.reactor.poller = p } }

// WithLogger sets where panics and stalls are reported, in place of
// [slog.Default].
func WithLogger(l *slog.Logger) Option { return func(ex *Executor) { ex.logger = l } }

// NewExecutor returns an executor that is not running.
func NewExecutor(options ...Option) *Executor {
	ex := &Executor{closed: make(chan struct{})}
	ex.stall.limit, ex.stall.logged = defaultStallLimit, map[string]instant{}
	ex.profile.init()
	for _, apply := range options {
		apply(ex)
	}
	ex.cx.ex = ex
	ex.wheel.origin = now()
	ex.reactor.init(ex)
	return ex
}

var errRunning = errors.New("rouse: BlockOn called on an executor that is already running; use Spawn")

// BlockOn spawns f, runs the executor until every task is done, and returns f's
// result. If f fails, the other tasks are cancelled, so that its error cannot
// hide behind a task that never ends. BlockOn may be called again afterwards,
// but not twice at once, nor from a task.
func BlockOn[T any, F Future[T]](ex *Executor, f F) (T, error) {
	var zero T
	if err := ex.start(); err != nil {
		Cancel(f)
		return zero, err
	}
	h := Spawn(ex, f)
	ex.main = h.task
	ex.drive()
	ex.main = nil
	ex.stop()
	return h.result.block()
}

// Close cancels the tasks that are left, closes the poller, and leaves no
// goroutine or descriptor of the executor's. It is safe from any goroutine and
// more than once. Called from a task, it does not wait for a running executor.
func (ex *Executor) Close() error {
	ex.mu.Lock()
	idle := !ex.running
	ex.running = true
	ex.closing.Store(true)
	ex.mu.Unlock()

	if idle {
		ex.shutDown()
	} else {
		ex.wakeLoop()
		if insideTask() {
			return nil
		}
	}
	<-ex.closed
	return ex.closeErr
}

func (ex *Executor) start() error {
	if err := CheckBlocking("BlockOn", "the future"); err != nil {
		return err
	}
	ex.mu.Lock()
	defer ex.mu.Unlock()
	switch {
	case ex.closing.Load():
		return ErrClosed
	case ex.running:
		return errRunning
	}
	ex.running = true
	return nil
}

// stop ends a BlockOn, and finishes a Close that came during it.
func (ex *Executor) stop() {
	ex.mu.Lock()
	closing := ex.closing.Load()
	ex.running = closing
	ex.mu.Unlock()
	if closing {
		ex.shutDown()
	}
}

func (ex *Executor) shutDown() {
	ex.drive()
	for !ex.inbox.close() {
		ex.drive()
	}
	ex.closeErr = ex.reactor.close()
	ex.publish()
	ex.uncollected.logAll()
	close(ex.closed)
}

// submit queues t from any goroutine. It reports false after Close.
func (ex *Executor) submit(t *Task) bool {
	if !ex.inbox.push(t) {
		return false
	}
	ex.wakeLoop()
	return true
}

// wakeLoop ends the loop's sleep. The caller has just published work; the loop
// sets sleeping before its last look for work, so one of them sees the other.
func (ex *Executor) wakeLoop() {
	if ex.sleeping.Load() && ex.sleeping.Swap(false) {
		if err := ex.reactor.poller.Notify(); err != nil {
			ex.Logger().Error("rouse: cannot wake the executor", "error", err)
		}
	}
}

// Logger returns where the executor reports panics and stalls.
func (ex *Executor) Logger() *slog.Logger {
	if ex.logger != nil {
		return ex.logger
	}
	return slog.Default()
}
