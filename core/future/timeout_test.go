package future_test

import (
	"context"
	"math"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
)

func TestTimeoutCancelsOnTime(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		for _, d := range []time.Duration{math.MinInt64, 0, 100 * time.Microsecond, time.Hour} {
			for _, limit := range []func(*probe[int]) core.Future[int]{
				func(p *probe[int]) core.Future[int] { return future.Timeout(d, p) },
				func(p *probe[int]) core.Future[int] { return future.Deadline(time.Now().Add(d), p) },
			} {
				p, start := watch(future.Never[int]()), time.Now()
				assert.Equal(t, future.ErrTimeout, core.Do(co, limit(p)))
				assert.Equal(t, canceled, p.state())
				assert.WithinRange(t, time.Now(), start.Add(max(d, 0)), start.Add(max(d, 0)+2*time.Millisecond))
			}
		}
	})
}

func TestTimeoutErrorMatchesWhatGoCodeLooksFor(t *testing.T) {
	assert.ErrorIs(t, future.ErrTimeout, os.ErrDeadlineExceeded)
	assert.ErrorIs(t, future.ErrTimeout, context.DeadlineExceeded)
	assert.Implements(t, (*net.Error)(nil), future.ErrTimeout)
	assert.True(t, os.IsTimeout(future.ErrTimeout))
}

func TestAResultInTimeIsPassedOn(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		for _, f := range []core.Future[int]{
			future.Timeout(0, future.Ready(7)),
			future.Timeout(math.MaxInt64, after(time.Hour, 7)),
			future.Deadline(time.Now().Add(2*time.Hour), after(time.Minute, 7)),
			future.Deadline(time.Time{}, after(time.Hour, 7)),
		} {
			v, err := core.Await(co, f)
			assert.NoError(t, err)
			assert.Equal(t, 7, v)
		}
	})
}

func TestTimeoutKeepsTheValueThatComesWithAnError(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		partly := core.PollFunc[int](func(*core.Context) (int, error) { return 3, errBoom })
		n, err := core.Await(co, future.Timeout(time.Second, partly))
		assert.Equal(t, 3, n)
		assert.Same(t, errBoom, err)
	})
}

func TestTimeoutCountsFromTheFirstPoll(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		f := future.Timeout(2*time.Second, after(time.Second, 1))
		assert.NoError(t, core.Do(co, core.Sleep(time.Hour)))
		assert.NoError(t, core.Do(co, f))
	})
}

func TestAPassedDeadlineBeatsAReadyFuture(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		p := watch(future.Ready(1))
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Deadline(time.Now(), p)))
		assert.Equal(t, canceled, p.state())
		assert.Zero(t, p.polls)
	})
}

// In real time, since virtual time stands still while a task is busy.
func TestTimeoutFiresThoughItsChildSpendsTheBudget(t *testing.T) {
	blockOn(t, func(co *core.Co) {
		for _, d := range []time.Duration{0, 2 * time.Millisecond} {
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(d, hog())))
			assert.Equal(t, future.ErrTimeout, core.Do(co, future.Deadline(time.Now().Add(d), hog())))
		}
	})
}

func TestTimeoutLetsAnyNumberOfReadyFuturesWin(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		ready := make([]core.Future[int], 100_000)
		for i := range ready {
			ready[i] = costly(2, i)
		}
		values, err := core.Await(co, future.Timeout(0, future.JoinAll(ready)))
		assert.NoError(t, err)
		assert.Equal(t, len(ready), len(values))
	})
}

func TestLastTryOfAnEndlessLoopEnds(t *testing.T) {
	inTask(t, func(t *testing.T, co *core.Co) {
		assert.Equal(t, future.ErrTimeout, core.Do(co, future.Timeout(0, core.AsyncVoid(func(co *core.Co) (err error) {
			for err == nil {
				err = core.Do(co, future.JoinAll([]core.Future[int]{future.Ready(1)}))
			}
			return err
		}))))
	})
}
