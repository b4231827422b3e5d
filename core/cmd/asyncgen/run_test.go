package main

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFirstRunNeedsNoConstructors(t *testing.T) {
	m := newModule(t)
	m.write("lib/lib.go", marked("lib", "Nap", sleep))
	m.write("a.go", `package m
import ("example.com/m/lib"; "github.com/rouse-rt/rouse/core")
var _ = core.Spawn(nil, aFuture())

// rouse:future
func a(co *core.Co) error { f := lib.NapFuture(); core.Do(co, f); return lib.Nap(co) }
`)
	m.write("a_test.go", marked("m", "inTest", "return core.Do(co, aFuture())"))
	m.write("x_test.go", marked("m_test", "outside", sleep))
	require.ErrorContains(t, m.verify(), "a.async.go:1: generated file is missing")
	assert.NoFileExists(t, m.path("a.async.go"))

	require.NoError(t, m.generate())
	require.NoError(t, m.verify())
	m.vet()
	for _, name := range []string{"lib/lib.async.go", "a.async.go", "a.async_test.go", "x.async_test.go", "a.async_coro.go", staleTestName} {
		file, err := parser.ParseFile(token.NewFileSet(), "", m.read(name), parser.ParseComments)
		require.NoError(t, err)
		assert.True(t, ast.IsGenerated(file))
		formatted, err := format.Source([]byte(m.read(name)))
		require.NoError(t, err)
		assert.Equal(t, string(formatted), m.read(name))
	}
}

func TestStaleOutputIsReplaced(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "a", sleep))
	require.NoError(t, m.generate())
	good := m.read("a.async.go")
	for _, stale := range []string{
		strings.ReplaceAll(good, "aFuture", "oldFuture"),
		strings.Replace(good, `"errors"`, `"example.com/m/gone"`, 1),
		strings.Replace(good, "package m", "package old", 1),
		"<<<<<<< ours\n" + good + "=======\n>>>>>>> theirs\n",
		"",
	} {
		m.write("a.async.go", stale)
		require.ErrorContains(t, m.verify(), "a.async.go:1: generated file is stale")
		require.NoError(t, m.generate())
		assert.Equal(t, good, m.read("a.async.go"))
	}
	m.write("a.go", strings.ReplaceAll(m.read("a.go"), "\n", "\r\n"))
	m.write("a.async.go", strings.ReplaceAll(good, "\n", "\r\n"))
	assert.NoError(t, m.verify())
}

func TestRefusalLeavesAllOutputAlone(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "a", sleep))
	m.write("lib/lib.go", marked("lib", "b", sleep))
	require.NoError(t, m.generate())
	a, lib := m.read("a.async.go"), m.read("lib/lib.async.go")

	m.write("a.go", marked("m", "a", "go a(co)\nreturn nil"))
	m.write("lib/lib.go", marked("lib", "renamed", sleep))
	require.ErrorContains(t, m.generate(), "a.go:5:4: cannot await")
	assert.Equal(t, a, m.read("a.async.go"))
	assert.Equal(t, lib, m.read("lib/lib.async.go"))
}

func TestOutputGoesWithItsSource(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "a", sleep))
	m.write("b.go", marked("m", "b", sleep))
	require.NoError(t, m.generate())

	m.write("a.go", "package m\n")
	require.NoError(t, os.Remove(m.path("b.go")))
	require.ErrorContains(t, m.verify(), "b.async.go:1: generated file is stale")
	require.NoError(t, m.generate())
	assert.NoFileExists(t, m.path("a.async.go"))
	assert.NoFileExists(t, m.path("b.async.go"))
}

func TestGoGenerateFindsEveryFileThatItListed(t *testing.T) {
	m := newModule(t)
	m.inGenerate = true
	m.write("a.go", marked("m", "a", sleep))
	require.NoError(t, m.generate())

	require.NoError(t, os.Rename(m.path("a.go"), m.path("b.go")))
	require.NoError(t, m.generate())
	assert.Equal(t, retired, m.read("a.async.go"))
	require.NoError(t, m.verify())
	m.vet()

	require.NoError(t, m.generate())
	assert.NoFileExists(t, m.path("a.async.go"))
}

func TestOutputOfIgnoredSourceGoes(t *testing.T) {
	m := newModule(t)
	m.write("doc.go", "package m\n")
	m.write("a.go", marked("m", "a", sleep))
	require.NoError(t, m.generate())

	m.write("a.go", "//go:build ignore\n\n"+m.read("a.go"))
	require.ErrorContains(t, m.verify(), "a.async.go:1: generated file is stale")
	require.NoError(t, m.generate())
	assert.NoFileExists(t, m.path("a.async.go"))
}

func TestOutputOfUnparsableSourceStays(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "a", sleep))
	require.NoError(t, m.generate())

	m.write("a.go", "<<<<<<< ours\n"+m.read("a.go"))
	require.ErrorContains(t, m.generate(), "a.go:1:1: expected 'package'")
	assert.FileExists(t, m.path("a.async.go"))
}

func TestHandWrittenFileIsNeverOverwritten(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "a", sleep))
	m.write("a.async.go", "package m\n")
	m.write("b.async.go", "package m\n")
	require.ErrorContains(t, m.generate(), "did not write this one")
	assert.Equal(t, "package m\n", m.read("a.async.go"))
	assert.FileExists(t, m.path("b.async.go"))
}

func TestEveryBuildConfigurationIsGenerated(t *testing.T) {
	m := newModule(t)
	m.write("doc.go", "package m\n")
	m.write("a_linux.go", marked("m", "a", sleep))
	m.write("a_darwin.go", marked("m", "a", sleep))
	m.write("b.go", "//go:build extra && !linux\n\n"+marked("m", "b", sleep))
	m.write("c.go", "//go:build ignore\n\n"+marked("m", "c", sleep))
	require.NoError(t, m.generate())
	assert.FileExists(t, m.path("a_linux.async.go"))
	assert.FileExists(t, m.path("a_darwin.async.go"))
	assert.Contains(t, m.read("b.async.go"), "\n//go:build extra && !linux && !rouse_coro\n")
	assert.Contains(t, m.read("b.async_coro.go"), "\n//go:build extra && !linux && rouse_coro\n")
	assert.NoFileExists(t, m.path("c.async.go"))
	m.vet()

	m.env = append(m.env, "GOOS=freebsd")
	require.NoError(t, m.verify())
	m.write("a_darwin.go", marked("m", "a", "return nil"))
	assert.ErrorContains(t, m.verify(), "a_darwin.async.go:1: generated file is stale")
}

func TestTypesFromPackagesThatTheSourceDoesNotImport(t *testing.T) {
	m := newModule(t)
	m.write("index/a.go", "package index\ntype T struct{}\n")
	m.write("result/a.go", "package result\ntype T struct{}\n")
	m.write("all.go", `package m
import ("example.com/m/index"; "example.com/m/result")
func all() []map[index.T]result.T { return nil }
`)
	m.write("a.go", marked("m", "a", "for _, v := range all() {\nif len(v) > 0 {\n"+sleep+"\n}\n}\nvar w = all()\nif a(co) == nil {\n_ = w\n}\nreturn nil"))
	require.NoError(t, m.generate())
	m.vet()
}

func TestFileStandsForItsPackage(t *testing.T) {
	m := newModule(t)
	m.write("lib/a.go", marked("lib", "a", "return b(co)"))
	m.write("lib/b.go", marked("lib", "b", sleep))
	require.NoError(t, run(m.options, "lib/a.go"))
	assert.NoError(t, m.verify())
	assert.Error(t, run(m.options, "lib/c.go"))
}

func TestMissingPackageIsAnError(t *testing.T) {
	m := newModule(t)
	assert.ErrorContains(t, run(m.options, "./nowhere"), "nowhere")
	assert.Error(t, m.generate())
}
