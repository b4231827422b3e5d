// Package netio has sockets, pipes and other descriptors whose waits are
// futures, for Linux, macOS and the BSDs; on Windows it has only sockets.
// Addresses, defaults and errors are those of package net. On Windows an error
// also matches its Unix name, such as syscall.ECONNRESET.
//
// A [Conn] belongs to the first executor that reads or writes it, and any other
// descriptor to the first that has to wait for it. Doing so on another gives
// [core.ErrWrongExecutor], until Detach lets it move. Close, Abort, Detach, the
// deadlines and the addresses are safe from any goroutine. A descriptor that
// becomes unreachable is closed in the end.
//
// Output that the kernel has not taken waits in the Conn's send queue, whatever
// layers stand on it. So closing the Conn loses nothing.
//
// Reads, writes and accepts are small values that allocate nothing, except for a
// write that is vectored or over 64 KB. The Poll methods
// are the same operations for hand-written futures.
package netio
