package ignore

import (
	"time"

	"github.com/rouse-rt/rouse/core"
)

func byLine(*core.Co) {
	time.Sleep(1) //rousevet:ignore blocking it is short
	time.Sleep(1) // want `blocks`
	//rousevet:ignore blocking it is short
	time.Sleep(1)
	time.Sleep(1) // want `blocks`
	//rousevet:ignore heldlock another analyzer
	time.Sleep(1) // want `blocks`
	//rousevet:ignore
	time.Sleep(1) // want `blocks`
}

//rousevet:ignore blocking it has an executor to itself
func whole(*core.Co) {
	time.Sleep(1)
	time.Sleep(1)
}

func after(*core.Co) {
	time.Sleep(1) // want `blocks`
}
