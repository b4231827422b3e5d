package gentest

import (
	"runtime"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

// A pause is pending on every other poll.
type pause struct{ over *bool }

func (p pause) Poll(*core.Context) (core.Void, error) {
	if *p.over = !*p.over; *p.over {
		return core.Void{}, core.ErrPending
	}
	return core.Void{}, nil
}

func (pause) Close() {}

//rouse:future
func pauseTwice(co *core.Co, p pause) error {
	defer p.Close()
	for range 2 {
		var scratch [64]byte
		if scratch[1]++; scratch[0] != 0 {
			break
		}
		if err := core.Do(co, p); err != nil {
			return err
		}
	}
	return nil
}

//rouse:future
func pauseForever(co *core.Co, p pause) error {
	for {
		if err := pauseTwice(co, p); err != nil {
			return err
		}
	}
}

//rouse:future
func pauseInTurns(co *core.Co, p pause) error {
	for {
		_ = core.Do(co, p)
		_ = pauseTwice(co, p)
		_ = pauseDeep(co, p, 2)
	}
}

//rouse:future
func pauseDeep(co *core.Co, p pause, depth int) error {
	if depth == 0 {
		return core.Do(co, p)
	}
	return pauseDeep(co, p, depth-1)
}

func TestMachineHoldsOnlyWhatLivesAcrossAnAwait(t *testing.T) {
	const word = unsafe.Sizeof(0)
	// The parameter, the counter, the future, and a word of flags.
	assert.Equal(t, 4*word, unsafe.Sizeof(*pauseTwiceFuture(pause{})))
	// The parameter, the nested machine, and a word of flags.
	assert.Equal(t, 6*word, unsafe.Sizeof(*pauseForeverFuture(pause{})))
	// The parameter, the future, a pointer for each function called, and a word of flags.
	assert.Equal(t, 5*word, unsafe.Sizeof(*pauseInTurnsFuture(pause{})))
}

type holding struct {
	pause
	data *[64]byte
}

//rouse:future
func dropsInTurn(co *core.Co, p pause, first, second, awaited, last *[64]byte) error {
	defer runtime.KeepAlive(last)
	runtime.KeepAlive(first)
	_ = core.Do(co, holding{p, awaited})
	runtime.KeepAlive(second)
	return core.Do(co, p)
}

func TestDeadVariablesLetGo(t *testing.T) {
	var watched []weak.Pointer[[64]byte]
	watch := func() *[64]byte {
		p := new([64]byte)
		watched = append(watched, weak.Make(p))
		return p
	}
	f := dropsInTurnFuture(pause{new(bool)}, watch(), watch(), watch(), watch())
	for _, want := range [][]bool{
		{false, true, true, true},
		{false, false, false, true},
		{false, false, false, false},
	} {
		_, _ = f.Poll(nil)
		runtime.GC()
		var alive []bool
		for _, p := range watched {
			alive = append(alive, p.Value() != nil)
		}
		assert.Equal(t, want, alive)
	}
	_, err := f.Poll(nil)
	assert.ErrorContains(t, err, "polled after it ended")
}
