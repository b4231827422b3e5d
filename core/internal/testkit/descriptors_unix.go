//go:build unix

package testkit

import (
	"os"
	"testing"
)

// Descriptors counts the open descriptors.
func Descriptors(t testing.TB) int {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		t.Fatal(err)
	}
	return len(names)
}
