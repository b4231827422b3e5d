package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/analyzers"
)

// Each line of testdata that ends in "// want text" gets one problem with that text, and no other line gets any.
func TestProblemsAreReportedWhereTheyAre(t *testing.T) {
	for dir, action := range map[string]func(*module) error{
		"refused":    (*module).generate,
		"unnameable": (*module).generate,
		"illtyped":   (*module).generate,
		"unawaited":  (*module).verify,
	} {
		t.Run(dir, func(t *testing.T) {
			m := newModule(t)
			require.NoError(t, os.CopyFS(m.dir, os.DirFS(filepath.Join("testdata", dir))))
			files, err := filepath.Glob(m.path("*.go"))
			require.NoError(t, err)

			err = action(m)
			require.Error(t, err)
			got := strings.Split(err.Error(), "\n")
			for _, path := range files {
				for i, line := range strings.Split(m.read(filepath.Base(path)), "\n") {
					if _, want, ok := strings.Cut(line, "// want "); ok {
						at, before := fmt.Sprintf("%s:%d:", filepath.Base(path), i+1), len(got)
						got = slices.DeleteFunc(got, func(p string) bool { return strings.Contains(p, at) && strings.Contains(p, want) })
						assert.Equal(t, 1, before-len(got), "%s %s", at, want)
					}
				}
			}
			assert.Empty(t, got)
			assert.NoFileExists(t, m.path(dir+".async.go"))
		})
	}
}

func TestOlderLanguageVersionIsRefused(t *testing.T) {
	m := newModule(t)
	m.write("a.go", "//go:build go1.21\n\n"+marked("m", "a", sleep)) // its loops share their variables
	assert.ErrorContains(t, m.generate(), "a.go:6:6: this file is compiled as go1.21")
}

func TestSyntaxErrorIsReportedAlone(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "a", "return core.Do(co, "))
	err := m.generate()
	require.ErrorContains(t, err, "a.go:6:1: expected operand")
	assert.NotContains(t, err.Error(), "\n")
}

func TestGenerateWritesItsOutputAndReportsMistakes(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "a", "core.Sleep(1)\n"+sleep))
	m.write("lib/unmarked.go", "package lib\nimport \""+corePath+"\"\nfunc f() { core.Sleep(1) }\n")
	err := m.generate()
	assert.ErrorContains(t, err, "a.go:5:1: the future of core.Sleep is never awaited")
	assert.ErrorContains(t, err, "unmarked.go:3:12: the future of core.Sleep is never awaited")
	m.vet()
	assert.FileExists(t, m.path("a.async.go"))

	m.write("a.go", marked("m", "a", "core.Sleep(1) //rousevet:ignore unawaited\n"+sleep))
	assert.NoError(t, run(m.options, "."))
}

func TestStaleAnalyzerAgreesWithTheOutput(t *testing.T) {
	m := newModule(t)
	findings := func() []analysis.Diagnostic {
		cfg := &packages.Config{Mode: packages.LoadAllSyntax, Dir: m.dir, Env: append(os.Environ(), m.env...)}
		pkgs, err := packages.Load(cfg, ".")
		require.NoError(t, err)
		graph, err := checker.Analyze([]*analysis.Analyzer{analyzers.Stale}, pkgs, nil)
		require.NoError(t, err)
		require.NoError(t, graph.Roots[0].Err)
		return graph.Roots[0].Diagnostics
	}
	m.write("a.go", marked("m", "a", sleep))
	require.NoError(t, m.generate())
	assert.Empty(t, findings())

	for _, name := range []string{"a.go", "a.async.go"} {
		m.write(name, "\ufeff"+strings.ReplaceAll(m.read(name), "\n", "\r\n"))
	}
	assert.Empty(t, findings())

	m.write("a.go", marked("m", "a", "return nil"))
	assert.Len(t, findings(), 1)
}
