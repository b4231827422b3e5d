package netio

import (
	"cmp"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// setTCPDefaults gives a socket the options that package net would. Like net, it
// ignores failures: they mean that the peer is gone, which the next call reports.
func setTCPDefaults(fd int, keepAlive time.Duration) {
	_ = sock.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1)
	if keepAlive < 0 {
		return
	}
	const interval, probes = 15, 9
	idle := (cmp.Or(keepAlive, interval*time.Second)-1)/time.Second + 1
	_ = sock.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_KEEPALIVE, 1)
	values := [...]int{int(idle), interval, probes}
	for i, option := range keepAliveOptions {
		_ = sock.SetsockoptInt(fd, syscall.IPPROTO_TCP, option, values[i])
	}
}

// A heritage gives accepted sockets the options of their listener that the system
// does not pass on, as gVisor passes on neither keep-alive nor TCP_NODELAY. The first
// socket shows which those are. Accepts that race each look, and find the same.
type heritage struct {
	missing atomic.Pointer[[]socketOption] // nil until it is known
}

type socketOption struct{ level, name, value int }

// complete makes no system call once it is known that nothing is missing.
func (h *heritage) complete(listener, fd int) {
	missing := h.missing.Load()
	if missing == nil {
		found, sure := missingOptions(listener, fd)
		if missing = &found; sure {
			h.missing.Store(missing)
		}
	}
	for _, o := range *missing {
		_ = sock.SetsockoptInt(fd, o.level, o.name, o.value) // as in setTCPDefaults
	}
}

// missingOptions takes the values from the listener, where a Control function may have
// changed the defaults. It is not sure if fd gives no answer, as after a reset.
func missingOptions(listener, fd int) (missing []socketOption, sure bool) {
	options := []socketOption{
		{level: syscall.IPPROTO_TCP, name: syscall.TCP_NODELAY},
		{level: syscall.SOL_SOCKET, name: syscall.SO_KEEPALIVE},
	}
	for _, name := range keepAliveOptions {
		options = append(options, socketOption{level: syscall.IPPROTO_TCP, name: name})
	}
	sure = true
	for _, o := range options {
		var err error
		if o.value, err = sock.GetsockoptInt(listener, o.level, o.name); err != nil {
			continue // the system lacks it
		}
		if got, err := sock.GetsockoptInt(fd, o.level, o.name); err != nil || got != o.value {
			missing, sure = append(missing, o), sure && err == nil
		}
	}
	return missing, sure
}
