package main

import (
	"path/filepath"
	"strings"

	"github.com/rouse-rt/rouse/core/cmd/asyncgen/internal/stamp"
)

// staleTestName is the file, one in each package with marks, that makes go test
// fail when a source no longer has the hash that its output records.
const staleTestName = "asyncgen_test.go"

// stamp is the line of the output that records its source. The hash leaves out
// what a checkout or an editor on Windows may add, as staleTest does.
func (s *source) stamp() string { return stamp.Of(filepath.Base(s.path), s.text) }

// addStaleTest asks for the test in the directory of src. It is an external test,
// so that its names stay out of the user's package.
func (j *job) addStaleTest(src *source) {
	name := strings.TrimSuffix(src.file.Name.Name, "_test")
	j.outputs[filepath.Join(filepath.Dir(src.path), staleTestName)] = []byte(header + "\n\npackage " + name + "_test\n" + staleTest)
}

// staleTest is the same for every package, so it causes no merge conflicts. It
// reads the source from disk, which go test's cache follows.
const staleTest = `
import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// asyncgenDir is read before TestMain or another test can change directory.
var asyncgenDir, _ = os.Getwd()

// TestAsyncgenOutputIsUpToDate fails if a file with marked functions has changed
// since go generate last ran.
func TestAsyncgenOutputIsUpToDate(t *testing.T) {
	if _, err := os.Stat(asyncgenDir + "/` + staleTestName + `"); err != nil {
		t.Skip("the test binary is not running in its source directory")
	}
	files, err := os.ReadDir(asyncgenDir)
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		text, err := os.ReadFile(asyncgenDir + "/" + name)
		if err != nil && !os.IsNotExist(err) {
			t.Fatal(err)
		}
		return strings.TrimPrefix(strings.ReplaceAll(string(text), "\r", ""), "\ufeff")
	}
	isOutput := regexp.MustCompile("^[^._].*[.]async(_test)?[.]go$")
	stamp := regexp.MustCompile("(?m)^// Source: (.+) sha256:([0-9a-f]+)$")
	for _, file := range files {
		if !isOutput.MatchString(file.Name()) {
			continue
		}
		for _, match := range stamp.FindAllStringSubmatch(read(file.Name()), -1) {
			if source, hash := match[1], match[2]; hash != fmt.Sprintf("%x", sha256.Sum256([]byte(read(source)))) {
				t.Errorf("%s has changed since %s was generated; run go generate in %s", source, file.Name(), asyncgenDir)
			}
		}
	}
}
`
