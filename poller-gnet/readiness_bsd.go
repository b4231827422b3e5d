//go:build darwin || dragonfly || freebsd

package gnetpoller

import (
	"github.com/panjf2000/gnet/v2/pkg/netpoll"

	"github.com/rouse-rt/rouse/core"
)

func readiness(event netpoll.IOEvent, flags netpoll.IOFlags) core.Interest {
	switch {
	case netpoll.IsErrorEvent(event, flags):
		return core.Readable | core.Writable | core.Hangup
	case netpoll.IsWriteEvent(event):
		return core.Writable
	default:
		// Not every kqueue flags urgent data, so a short read proves nothing.
		return core.Readable | core.Hangup
	}
}
