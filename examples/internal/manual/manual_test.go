package manual_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/manual"
)

const root = "../../.."

func files(t *testing.T, extension string) (paths []string) {
	require.NoError(t, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := d.Name(); d.IsDir() && path != root && (name[0] == '.' || name == "testdata" || name == "results") {
			return fs.SkipDir
		}
		if filepath.Ext(path) == extension {
			paths = append(paths, path)
		}
		return nil
	}))
	require.NotEmpty(t, paths)
	return paths
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func words(code string) string { return strings.Join(strings.Fields(code), " ") }

// Every such block is an excerpt of a file that the tests compile or run, so none can rot.
func TestCodeIsFromTestedFiles(t *testing.T) {
	for language, extension := range map[string]string{"go": ".go", "nginx": ".conf", "haproxy": ".cfg"} {
		var sources []string
		for _, path := range files(t, extension) {
			sources = append(sources, words(read(t, path)))
		}
		count := 0
		for _, page := range files(t, ".md") {
			blocks, err := manual.Blocks(page, language)
			require.NoError(t, err)
			for _, block := range blocks {
				count++
				excerpt := words(block)
				assert.True(t, slices.ContainsFunc(sources, func(s string) bool { return strings.Contains(s, excerpt) }),
					"%s has code that stands in no %s file:\n%s", page, extension, block)
			}
		}
		assert.Positive(t, count, language)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+[./][\w./-]*)(#[\w-]+)?\)`)
	for _, page := range files(t, ".md") {
		for _, m := range link.FindAllStringSubmatch(read(t, page), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), m[1]))
			assert.NoError(t, err, page)
		}
	}
}
