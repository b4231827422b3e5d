package illtyped

import "github.com/rouse-rt/rouse/core"

func len(string) int { return 0 } // want needs the predeclared len

//rouse:future
func marked(co *core.Co) error {
	return core.Do(co, missing) // want undefined: missing
}
