//go:build unix && !darwin && !openbsd

package netio

import "golang.org/x/sys/unix"

var keepAliveOptions = [...]int{unix.TCP_KEEPIDLE, unix.TCP_KEEPINTVL, unix.TCP_KEEPCNT}
