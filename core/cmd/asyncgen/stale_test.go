package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoTestFailsAfterAnEdit(t *testing.T) {
	m := newModule(t)
	const secret = "a comment that no binary may hold"
	a, b := marked("m", "a", sleep+" // "+secret), marked("m", "b", sleep)
	m.write("a.go", a)
	m.write("b_plan9_test.go", b)
	m.write("main_test.go", "package m\nimport (\"os\"; \"testing\")\nfunc TestMain(m *testing.M) { os.Chdir(\"core\"); m.Run() }\n")
	require.NoError(t, m.generate())
	out, err := m.goCommand("test", "-c", "-o", "m.test").CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.False(t, strings.Contains(m.read("m.test"), secret))

	// The test reads the source as it runs, so one binary serves for every edit.
	test := func(dir string) (string, error) {
		cmd := exec.Command(m.path("m.test"), "-test.v")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	passes := func() {
		t.Helper()
		out, err := test(m.dir)
		require.NoError(t, err, out)
		assert.Contains(t, out, "--- PASS: TestAsyncgenOutputIsUpToDate")
	}
	fails := func(want string) {
		t.Helper()
		out, err := test(m.dir)
		require.Error(t, err, out)
		assert.Contains(t, out, want+" was generated; run go generate in ")
	}
	passes()

	m.write("a.go", "\ufeff"+strings.ReplaceAll(a, "\n", "\r\n"))
	m.write("a.async.go", strings.ReplaceAll(m.read("a.async.go"), "\n", "\r\n"))
	passes()
	m.write("a.go", strings.Replace(m.read("a.go"), "Sleep(1)", "Sleep(2)", 1))
	fails("a.go has changed since a.async.go")
	require.NoError(t, m.generate())
	passes()

	require.NoError(t, os.Remove(m.path("b_plan9_test.go")))
	fails("b_plan9_test.go has changed since b_plan9.async_test.go")

	elsewhere, err := test(t.TempDir())
	require.NoError(t, err)
	assert.Contains(t, elsewhere, "--- SKIP")
}

func TestStaleTestComesAndGoesWithTheMarks(t *testing.T) {
	m := newModule(t)
	m.write("doc.go", "package m\n")
	m.write("x_test.go", marked("m_test", "a", sleep))
	require.NoError(t, m.generate())
	assert.Contains(t, m.read(staleTestName), "\npackage m_test\n")

	require.NoError(t, os.Remove(m.path(staleTestName)))
	require.ErrorContains(t, m.verify(), staleTestName+":1: generated file is missing")
	require.NoError(t, m.generate())

	require.NoError(t, os.Remove(m.path("x_test.go")))
	require.NoError(t, m.generate())
	for _, name := range []string{staleTestName, "x.async_test.go", "x.async_coro_test.go"} {
		assert.NoFileExists(t, m.path(name))
	}

	m.write(staleTestName, "package m\n")
	require.NoError(t, m.generate())
	m.write("a.go", marked("m", "a", sleep))
	require.ErrorContains(t, m.generate(), "did not write this one")
	assert.Equal(t, "package m\n", m.read(staleTestName))
}

func TestOutputThatOnlyAnotherToolchainCanWriteStays(t *testing.T) {
	m := newModule(t)
	m.write("doc.go", "package m\n")
	m.write("a.go", "//go:build go1.26\n\n"+marked("m", "a", sleep))
	require.NoError(t, m.generate())
	for _, name := range []string{"a.go", "a.async.go", "a.async_coro.go"} {
		m.write(name, strings.Replace(m.read(name), "go1.26", "go1.999", 1)+"\nsyntax of the future\n")
	}
	assert.NoError(t, m.verify())
}
