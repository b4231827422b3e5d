// Package netpollpoller is a rouse poller on cloudwego/netpoll's event loop.
//
// netpoll lends out no loop, and its connections read ahead without limit. So
// each poller keeps its descriptors in an epoll or kqueue set, and serves that
// set as a netpoll listener: netpoll's loop sleeps, and calls Accept when the
// set is ready. No task ever runs on that loop, which the whole process shares.
//
// netpoll never stops a loop. Each one's goroutine and descriptors outlive
// Close, and on Linux netpoll lets child processes inherit those descriptors.
//
// It is for macOS and 64-bit Linux; only Linux has been run. Elsewhere New fails
// with [errors.ErrUnsupported]. That includes FreeBSD, whose kernel strips from
// each event the EV_ENABLE flag that netpoll waits for.
package netpollpoller
