// Package stream has what protocols need on top of a stream of bytes: buffering
// and framing ([Stream]), copying ([Copy], [CopyBoth]), TLS ([TLSServer],
// [TLSClient]), and a bridge to code that wants a net.Conn ([NetConn],
// [NetListener]).
//
// All of it works on any [Conn]: a socket or pipe of package netio, a [TLSConn],
// a Stream, the in-memory [Pair], or a wrapper that embeds one of these.
//
// A layer owns the Conn under it, and keeps no output across a wait. Any tasks of
// one executor may use it. Other goroutines may call its Abort, and may close a
// netio.Conn or a TLSConn, but not a Stream.
package stream
