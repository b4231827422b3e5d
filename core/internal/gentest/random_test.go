package gentest

import (
	"cmp"
	"flag"
	"go/format"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	firstSeed = flag.Uint64("first", 0, "the seed of the first random program")
	programs  = flag.Int("programs", 200, "how many random programs to compare")
	keep      = flag.String("keep", "", "an existing `directory` to leave the random programs in")
)

func TestRandomProgramsMatchCoroutine(t *testing.T) {
	source, err := format.Source([]byte(writePackage(*firstSeed, *programs)))
	require.NoError(t, err)
	m := newModule(t, cmp.Or(*keep, t.TempDir()), "1.26.0")
	m.write("main.go", string(source))
	m.generate()
	if out := m.goCommand("run", "."); out != "compared" {
		t.Fatalf("to see seedN, run with -first N -programs 1 -keep DIR:\n%s", out)
	}
}
