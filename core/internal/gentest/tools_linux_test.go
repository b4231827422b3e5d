package gentest

import (
	"debug/dwarf"
	"debug/elf"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoToolsSeeTheSource(t *testing.T) {
	m := generatedModule(t, "tools", "1.26.0")
	listing := func(function string) string {
		return m.goCommand("tool", "pprof", "-sample_index=alloc_space", "-list", function, "mem.out")
	}
	const allocation = `3MB +3MB +11:\s+b.data = make`

	m.goCommand("test", "-memprofile=mem.out", "-memprofilerate=1", "-coverprofile=cover.out")
	assert.Regexp(t, allocation, listing("bufferGrowMachine"))
	assert.NotRegexp(t, `buffer\.go:.*Poll`, m.goCommand("tool", "cover", "-func=cover.out"))

	m.goCommand("test", "-tags=rouse_coro", "-memprofile=mem.out", "-memprofilerate=1", "-coverprofile=cover.out")
	assert.Regexp(t, allocation, listing(`buffer\).grow$`))
	assert.Regexp(t, `buffer\.go:9:\s+grow\s+80\.0%\n.*buffer\.go:20:\s+size\s+100\.0%`, m.goCommand("tool", "cover", "-func=cover.out"))
	assert.Subset(t, breakableLines(t, filepath.Join(m.dir, "user.test"), filepath.Join(m.dir, "buffer.go")), []int{10, 11, 12, 13, 16, 21, 22})
}

// breakableLines returns the lines of a source file where a debugger can stop a binary.
func breakableLines(t *testing.T, binary, source string) (lines []int) {
	file, err := elf.Open(binary)
	require.NoError(t, err)
	defer file.Close()
	data, err := file.DWARF()
	require.NoError(t, err)
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		require.NoError(t, err)
		if unit == nil {
			return lines
		}
		table, err := data.LineReader(unit)
		require.NoError(t, err)
		for row := new(dwarf.LineEntry); table != nil; {
			if err := table.Next(row); err != nil {
				require.ErrorIs(t, err, io.EOF)
				break
			}
			if row.IsStmt && row.File.Name == source {
				lines = append(lines, row.Line)
			}
		}
	}
}
