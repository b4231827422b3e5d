package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const cases = "../analyzers/testdata"

// Every analyzer runs on every case here, so none may report another's good code.
func TestGoVetReportsTheLinesWithAWantComment(t *testing.T) {
	tool := filepath.Join(t.TempDir(), "rousevet.exe")
	out, err := exec.Command("go", "build", "-o", tool, ".").CombinedOutput()
	require.NoError(t, err, "%s", out)

	vet := exec.Command("go", "vet", "-C", cases, "-vettool="+tool, "./...")
	vet.Env = append(vet.Environ(), "GOWORK=auto")
	out, err = vet.CombinedOutput()
	require.Error(t, err)

	var got []string
	for _, match := range regexp.MustCompile(`([\w.]+\.go:\d+):\d+: `).FindAllSubmatch(out, -1) {
		got = append(got, string(match[1]))
	}
	assert.ElementsMatch(t, wantedLines(t), got, "%s", out)
}

func wantedLines(t *testing.T) (lines []string) {
	paths, err := filepath.Glob(cases + "/*/*.go")
	require.NoError(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for i, line := range strings.Split(string(text), "\n") {
			if strings.Contains(line, "// want ") {
				lines = append(lines, filepath.Base(path)+":"+strconv.Itoa(i+1))
			}
		}
	}
	require.NotEmpty(t, lines)
	return lines
}
