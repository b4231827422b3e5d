// Package stream has what protocols need on top of a stream of bytes: buffering
// and framing ([Stream]), copying ([Copy], [CopyBoth]), TLS ([TLSServer],
// [TLSClient]), and a bridge to code that wants a net.Conn ([NetConn],
// [NetListener]).
//
// All of it works on any [Conn]: a socket or pipe of package netio, a [TLSConn],
// a Stream, or the in-memory [Pair]. Deadlines stay with the netio.Conn at the
// bottom, and apply through every layer.
//
// A layer owns the Conn under it. It has no lock: any tasks of one executor may
// use it, and other goroutines interrupt it by closing the netio.Conn.
package stream
