//go:build unix

package netio

import (
	"context"
	"io"
	"net"

	"github.com/rouse-rt/rouse/core"
)

func (lc ListenConfig) listenUDP(network, address string) (*UDPConn, error) {
	return listenPacket(lc, network, address, AdoptUDP)
}

func (lc ListenConfig) listenUnixgram(path string) (*UnixgramConn, error) {
	return listenPacket(lc, "unixgram", path, AdoptUnixgram)
}

func listenPacket[T io.Closer](lc ListenConfig, network, address string, adopt func(net.Conn) (T, error)) (adopted T, err error) {
	config := net.ListenConfig{Control: lc.control}
	c, err := config.ListenPacket(context.Background(), network, address)
	if err != nil {
		return adopted, err
	}
	defer c.Close()
	return adopt(c.(net.Conn))
}

func (d Dialer) dialUDP(network, address string) core.Future[*UDPConn] {
	return dialByNet(d, network, address, AdoptUDP)
}

func (d Dialer) dialUnixgram(path string) core.Future[*UnixgramConn] {
	return dialByNet(d, "unixgram", path, AdoptUnixgram)
}
