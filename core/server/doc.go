// Package server serves listeners with functions from connection to future, on
// one executor for each core. [Serve] is the short form of a [Server].
//
// Each connection goes to the worker that has the fewest, and is closed however
// its handler ends: by a result, a panic or a cancellation. Its queued output
// is sent first.
//
// A handler's error is logged: at debug level if it only says that the peer or
// the network ended the handler's own connection, or wraps [ErrDone], and
// otherwise as a warning.
package server
