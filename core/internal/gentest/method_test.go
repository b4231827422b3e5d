//go:build go1.27

package gentest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The source is in testdata, since Go 1.26 could not keep its output up to date.
func TestGenericMethodsMatchCoroutine(t *testing.T) {
	m := generatedModule(t, "methods", "1.27.0")
	m.goCommand("vet", "./...")
	assert.Equal(t, "<nil>\n", m.goCommand("run", "."))
}
