// Package syscallpoller is rouse's default poller: epoll on Linux, and kqueue on
// macOS and the BSDs. It needs nothing but golang.org/x/sys.
//
// The kqueue half is cross-compiled and vetted, but has not been run.
package syscallpoller
