//go:build !linux

package netio

import "io"

// NewSplice returns nil: only Linux can splice.
func NewSplice(dst, src io.Closer) Splice { return nil }
