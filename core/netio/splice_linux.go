package netio

import "github.com/rouse-rt/rouse/core"

// Try calls op if the descriptor may be ready in direction i, and turns its
// EAGAIN into a wait. Package stream finds it behind SyscallConn, to splice.
func (c rawConn) Try(cx *core.Context, i core.Interest, op func(fd int) error) error {
	return c.d.localError("splice", c.d.try(cx, i, op))
}
