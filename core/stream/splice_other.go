//go:build !linux

package stream

import "github.com/rouse-rt/rouse/core"

// Only Linux can splice, so here a pump never has one.
type splice struct{}

func newSplice(_, _ Conn) *splice { return nil }

func (*splice) holds() bool                          { return false }
func (*splice) pollRead(*core.Context) (int, error)  { return 0, nil }
func (*splice) pollWrite(*core.Context) (int, error) { return 0, nil }
func (*splice) stale(*core.Context) bool             { return true }
func (*splice) close()                               {}
