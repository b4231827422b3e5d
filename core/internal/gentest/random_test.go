package gentest

import (
	"cmp"
	"flag"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	firstSeed = flag.Uint64("first", 0, "the seed of the first random program")
	programs  = flag.Int("programs", 200, "how many random programs to compare")
	keep      = flag.String("keep", "", "an existing `directory` to leave the random programs in")
)

func TestRandomProgramsMatchCoroutine(t *testing.T) {
	core, err := filepath.Abs("../..")
	require.NoError(t, err)
	generator, dir := filepath.Join(core, "cmd", "asyncgen"), cmp.Or(*keep, t.TempDir())
	_, err = os.ReadDir(generator) // so that go test's cache sees a change to it
	require.NoError(t, err)
	source, err := format.Source([]byte(writePackage(*firstSeed, *programs)))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"go.work": fmt.Sprintf("go 1.26.0\nuse .\nuse %q\nuse %q\n", core, generator),
		"go.mod":  "module github.com/rouse-rt/rouse/core/internal/gentest/random\ngo 1.26.0\n",
		"main.go": string(source),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	goRun := func(pkg string) string {
		cmd := exec.CommandContext(t.Context(), "go", "run", pkg)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work"))
		out, err := cmd.Output()
		if exit, ok := err.(*exec.ExitError); ok {
			t.Logf("%s", exit.Stderr)
		}
		require.NoError(t, err)
		return string(out)
	}
	goRun(generator)
	if out := goRun("."); out != "compared" {
		t.Fatalf("to see seedN, run with -first N -programs 1 -keep DIR:\n%s", out)
	}
}
