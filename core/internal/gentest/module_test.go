package gentest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// A module is a user's module, in a workspace with core and the generator.
type module struct {
	t              *testing.T
	dir, generator string
}

func newModule(t *testing.T, dir, goVersion string) *module {
	core, err := filepath.Abs("../..")
	require.NoError(t, err)
	m := &module{t, dir, filepath.Join(core, "cmd", "asyncgen")}
	_, err = os.ReadDir(m.generator) // so that go test's cache sees a change to it
	require.NoError(t, err)
	m.write("go.work", fmt.Sprintf("go %s\nuse .\nuse %q\nuse %q\n", goVersion, core, m.generator))
	m.write("go.mod", "module github.com/rouse-rt/rouse/core/internal/gentest/user\ngo "+goVersion+"\n")
	return m
}

// generatedModule returns a copy of a folder of testdata, with its generated files.
func generatedModule(t *testing.T, name, goVersion string) *module {
	m := newModule(t, t.TempDir(), goVersion)
	require.NoError(t, os.CopyFS(m.dir, os.DirFS(filepath.Join("testdata", name))))
	m.generate()
	return m
}

func (m *module) write(name, text string) {
	require.NoError(m.t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666))
}

func (m *module) generate() { m.goCommand("run", m.generator, "./...") }

// goCommand runs the go command, which must succeed, and returns its output.
func (m *module) goCommand(args ...string) string {
	cmd := exec.CommandContext(m.t.Context(), "go", args...)
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), "GOWORK="+filepath.Join(m.dir, "go.work"))
	out, err := cmd.Output()
	if exit, ok := err.(*exec.ExitError); ok {
		m.t.Logf("%s%s", out, exit.Stderr)
	}
	require.NoError(m.t, err)
	return string(out)
}
