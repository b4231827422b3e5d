// Package wstest has only tests: package websocket on real sockets, on each poller,
// against raw frames and against other libraries. They are here so that its module
// needs none of those.
package wstest
