//go:build !unix

package stream

func resetOnClose(Conn) {}
