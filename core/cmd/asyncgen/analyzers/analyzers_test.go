package analyzers_test

import (
	"log"
	"os/exec"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/analyzers"
)

// TestMain has the go command fetch what the cases import, which analysistest forbids.
func TestMain(m *testing.M) {
	list := exec.Command("go", "list", "-C", "testdata", "-deps", "./...")
	list.Env = append(list.Environ(), "GOWORK=auto")
	if out, err := list.CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, out)
	}
	m.Run()
}

// Each analyzer has a package of its name. It must report the lines with a want
// comment, and no other.
func TestAnalyzers(t *testing.T) {
	for _, a := range analyzers.All() {
		t.Run(a.Name, func(t *testing.T) {
			analysistest.Run(t, analysistest.TestData(), a, "./"+a.Name)
		})
	}
}

func TestIgnoreDirective(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), analyzers.Blocking, "./ignore")
}
