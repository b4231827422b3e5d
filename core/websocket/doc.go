// Package websocket is RFC 6455, with RFC 7692's compression, for tasks.
//
// A server calls [Upgrade] from an http.Handler under package nethttp, and a client
// awaits [Dial]. A handler is one loop over [Conn.Read]. Meanwhile the connection
// answers pings, sends its own, drops a silent peer, and says goodbye when the
// server stops. An idle one holds no goroutine, buffer or compressor.
package websocket
