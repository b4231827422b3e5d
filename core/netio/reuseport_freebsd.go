package netio

import "golang.org/x/sys/unix"

// FreeBSD's plain SO_REUSEPORT gives every peer to one socket.
const reusePortOption = unix.SO_REUSEPORT_LB
