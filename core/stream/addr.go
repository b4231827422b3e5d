package stream

import "net"

// addressed is a Conn that knows where it is, as those of package netio do.
type addressed interface {
	LocalAddr() net.Addr
	RemoteAddr() net.Addr
}

func localAddr(c Conn) net.Addr {
	if a, ok := bottom(c).(addressed); ok {
		return a.LocalAddr()
	}
	return noAddr{}
}

func remoteAddr(c Conn) net.Addr {
	if a, ok := bottom(c).(addressed); ok {
		return a.RemoteAddr()
	}
	return noAddr{}
}

type noAddr struct{}

func (noAddr) Network() string { return "stream" }
func (noAddr) String() string  { return "stream" }
