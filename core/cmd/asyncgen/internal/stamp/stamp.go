// Package stamp is the comment by which generated code records its source.
package stamp

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
)

const prefix, separator = "// Source: ", " sha256:"

// Of returns the comment for a source of the given base name. The hash leaves out
// what a checkout or an editor on Windows may add.
func Of(name string, text []byte) string {
	text = bytes.TrimPrefix(bytes.ReplaceAll(text, []byte("\r"), nil), []byte("\ufeff"))
	return fmt.Sprintf("%s%s%s%x", prefix, name, separator, sha256.Sum256(text))
}

// Source returns the name in a comment, if that is a stamp.
func Source(comment string) (name string, ok bool) {
	rest, isStamp := strings.CutPrefix(comment, prefix)
	name, _, hasHash := strings.Cut(rest, separator)
	return name, isStamp && hasHash
}
