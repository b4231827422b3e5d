package gnetpoller

import (
	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
)

func readiness(event netpoll.IOEvent, flags netpoll.IOFlags) (i core.Interest) {
	if netpoll.IsErrorEvent(event, flags) {
		return core.Readable | core.Writable | core.Hangup
	}
	if netpoll.IsReadEvent(event) {
		i |= core.Readable
	}
	if netpoll.IsWriteEvent(event) {
		i |= core.Writable
	}
	if event&(unix.EPOLLRDHUP|unix.EPOLLPRI) != 0 {
		i |= core.Readable | core.Hangup
	}
	return i
}
