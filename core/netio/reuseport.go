//go:build unix && !freebsd

package netio

import "golang.org/x/sys/unix"

const reusePortOption = unix.SO_REUSEPORT
