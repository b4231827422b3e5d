//go:build !unix

package core

import "runtime"

// A breather lets goroutines run.
type breather struct{}

func (breather) breathe() { runtime.Gosched() }
func (breather) close()   {}
