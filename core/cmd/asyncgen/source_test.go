package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMarkAsPeopleTypeIt(t *testing.T) {
	m := newModule(t)
	withMark := func(mark string) error {
		m.write("a.go", strings.Replace(marked("m", "a", sleep), "//rouse:future", mark, 1))
		return m.generate()
	}
	for _, mark := range []string{"// rouse:future", "//rouse: future ", "//Rouse:Future", "/* rouse:future */", "//rouse:future // why"} {
		require.NoError(t, withMark(mark))
		assert.FileExists(t, m.path("a.async.go"), mark)
	}
	assert.ErrorContains(t, withMark("// rouse:future\n"), "a.go:3:1: //rouse:future marks nothing")
	assert.ErrorContains(t, withMark("// rouse:async"), "a.go:3:1: unknown directive")
	assert.FileExists(t, m.path("a.async.go"))

	require.NoError(t, withMark("// rouse: closed\n// rouse:future is a mark:\n//\n//\trouse:future"))
	assert.NoFileExists(t, m.path("a.async.go"))
}

func TestWindowsTextGivesTheSameOutput(t *testing.T) {
	m := newModule(t)
	text := "//go:build !plan9\n\n" + marked("m", "a", "s := `one\ntwo\n` // raw\nif s != `\n` {\nprintln(s)\n}\n"+sleep)
	m.write("my file.go", text)
	require.NoError(t, m.generate())
	want := m.read("my file.async.go")

	m.write("my file.async.go", "")
	m.write("my file.go", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	require.NoError(t, m.generate())
	assert.Equal(t, want, m.read("my file.async.go"))
	m.vet()
}
