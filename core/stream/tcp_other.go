//go:build !unix

package stream

func resetOnClose(Conn) {}

func delivery(Conn) deliveryState { return delivered }
