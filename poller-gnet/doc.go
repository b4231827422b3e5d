// Package gnetpoller is a rouse poller on gnet's event loop.
//
// Each poller runs one loop of gnet's pkg/netpoll, the one that gnet's engine
// runs, on a goroutine of its own. The engine itself is left out: it reads ahead
// without limit, and here reading is up to the task. The package builds with and
// without gnet's poll_opt tag.
//
// It is for Linux, macOS, FreeBSD and DragonFly; only Linux has been run.
// Elsewhere New fails with [errors.ErrUnsupported].
package gnetpoller
