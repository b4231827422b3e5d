// Package nethttp puts net/http in front of a [server.Server].
//
// A [Front] lends each connection, after TLS, to an ordinary http.Server with the
// user's mux, middleware and authentication. A handler that wants its connection
// for long calls [Hijack], and gets it back as a task on its worker; the goroutine,
// the request and their buffers then go. [Adopt] allows the same for one route of
// an http.Server on package net.
package nethttp
