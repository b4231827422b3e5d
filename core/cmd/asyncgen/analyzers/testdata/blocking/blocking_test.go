package blocking

import "github.com/rouse-rt/rouse/core"

func holdsItsExecutor(_ *core.Co, release chan int) { <-release }
