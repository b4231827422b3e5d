//go:build unix && !linux && !darwin

package netio

import "golang.org/x/sys/unix"

// reopen fails: on these systems /dev/fd gives only a duplicate.
func reopen(int, *unix.Stat_t) (int, bool) { return -1, false }
