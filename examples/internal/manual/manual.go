// Package manual reads the code blocks of the project's Markdown files.
package manual

import (
	"os"
	"regexp"
)

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// Blocks returns the code blocks of a file that are in the given language.
func Blocks(path, language string) ([]string, error) {
	text, err := os.ReadFile(path)
	var blocks []string
	for _, m := range fence.FindAllSubmatch(text, -1) {
		if string(m[1]) == language {
			blocks = append(blocks, string(m[2]))
		}
	}
	return blocks, err
}
