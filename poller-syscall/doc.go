// Package syscallpoller is rouse's default poller: epoll on Linux, kqueue on macOS
// and the BSDs, and WSAPoll on Windows. It needs nothing but golang.org/x/sys.
//
// The kqueue code is cross-compiled and vetted, but has not been run. The Windows
// code has been run only under Wine.
package syscallpoller
