package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// A module is a user's module in a temporary directory, with a stand-in for core.
type module struct {
	t *testing.T
	options
}

func newModule(t *testing.T) *module {
	t.Parallel()
	m := &module{t, options{dir: t.TempDir(), env: []string{"GOWORK=off"}}}
	core, err := os.ReadFile("testdata/core.go")
	require.NoError(t, err)
	m.write("core/core.go", string(core))
	m.write("core/go.mod", "module "+corePath+"\ngo 1.26.0\n")
	m.write("go.mod", "module example.com/m\ngo 1.26.0\nrequire "+corePath+" v0.0.0\nreplace "+corePath+" => ./core\n")
	return m
}

func (m *module) path(name string) string { return filepath.Join(m.dir, name) }

func (m *module) write(name, text string) {
	require.NoError(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o777))
	require.NoError(m.t, os.WriteFile(m.path(name), []byte(text), 0o666))
}

func (m *module) read(name string) string {
	text, err := os.ReadFile(m.path(name))
	require.NoError(m.t, err)
	return string(text)
}

func (m *module) generate() error { return run(m.options, "./...") }

func (m *module) verify() error {
	opts := m.options
	opts.check = true
	return run(opts, "./...")
}

func (m *module) goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), m.env...)
	return cmd
}

func (m *module) vet() {
	out, err := m.goCommand("vet", "./...").CombinedOutput()
	require.NoError(m.t, err, "%s", out)
}

// marked returns a file with one marked function.
func marked(pkg, name, body string) string {
	return "package " + pkg + "\nimport \"" + corePath + "\"\n//rouse:future\nfunc " + name + "(co *core.Co) error {\n" + body + "\n}\n"
}

const sleep = "return core.Do(co, core.Sleep(1))"
