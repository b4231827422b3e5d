// Package netio has sockets, pipes and other descriptors whose waits are
// futures, for Linux, macOS and the BSDs. Addresses, defaults and errors are
// those of package net.
//
// A descriptor joins the executor on which it first has to wait. Waiting for it
// on another gives [core.ErrWrongExecutor], until Detach lets it move. Close,
// Detach, the deadlines and the addresses are safe from any goroutine. A
// descriptor that becomes unreachable is closed in the end.
//
// Reads, writes and accepts are small values that allocate nothing. The Poll
// methods are the same operations for hand-written futures.
package netio
