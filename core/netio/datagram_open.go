//go:build unix

package netio

import (
	"context"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"syscall"

	"github.com/rouse-rt/rouse/core"
)

// ListenUDP is [ListenConfig.ListenUDP] with the defaults.
func ListenUDP(network, address string) (*UDPConn, error) {
	return ListenConfig{}.ListenUDP(network, address)
}

// ListenUDP binds a "udp", "udp4" or "udp6" socket, as net.ListenPacket does.
// It blocks while it looks up a host name.
func (lc ListenConfig) ListenUDP(network, address string) (*UDPConn, error) {
	if !strings.HasPrefix(network, "udp") {
		return nil, opError("listen", network, nil, nil, net.UnknownNetworkError(network))
	}
	return listenPacket(lc, network, address, AdoptUDP)
}

// ListenUnixgram is [ListenConfig.ListenUnixgram] with the defaults.
func ListenUnixgram(path string) (*UnixgramConn, error) { return ListenConfig{}.ListenUnixgram(path) }

// ListenUnixgram binds a Unix datagram socket. As with package net, its file is
// left for the caller to remove.
func (lc ListenConfig) ListenUnixgram(path string) (*UnixgramConn, error) {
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

// DialUDP is [Dialer.DialUDP] with the defaults.
func DialUDP(network, address string) core.Future[*UDPConn] {
	return Dialer{}.DialUDP(network, address)
}

// DialUDP returns a future for a connected "udp", "udp4" or "udp6" socket.
func (d Dialer) DialUDP(network, address string) core.Future[*UDPConn] {
	if !strings.HasPrefix(network, "udp") {
		return unknownNetwork[*UDPConn](network)
	}
	return &netDial[*UDPConn]{dialer: d, network: network, address: address, adopt: AdoptUDP}
}

// DialUnixgram is [Dialer.DialUnixgram] with the defaults.
func DialUnixgram(path string) core.Future[*UnixgramConn] { return Dialer{}.DialUnixgram(path) }

// DialUnixgram returns a future for a connected Unix datagram socket. It gets
// replies only if the dialer has a LocalAddr.
func (d Dialer) DialUnixgram(path string) core.Future[*UnixgramConn] {
	return &netDial[*UnixgramConn]{dialer: d, network: "unixgram", address: path, adopt: AdoptUnixgram}
}

// AdoptUDP takes over a *net.UDPConn, and closes the original. After an error
// the original is still open.
func AdoptUDP(c net.Conn) (*UDPConn, error) {
	return adoptDatagram(c, "udp", udpCalls)
}

// AdoptUnixgram takes over a datagram *net.UnixConn, and closes the original.
// After an error the original is still open.
func AdoptUnixgram(c net.Conn) (*UnixgramConn, error) {
	d, err := adoptDatagram(c, "unixgram", func(int, syscall.Sockaddr) (datagramCalls[string], error) {
		return plainCalls[string]{pathOf, func(path string) (syscall.Sockaddr, error) {
			if path == "" {
				return nil, nil
			}
			return &syscall.SockaddrUnix{Name: path}, nil
		}}, nil
	})
	if err == nil {
		d.full = &fullReceivers[string]{connect: connectProbe}
	}
	return d, err
}

func adoptDatagram[A Address](c net.Conn, network string, callsFor func(fd int, local syscall.Sockaddr) (datagramCalls[A], error)) (*DatagramConn[A], error) {
	if got := c.LocalAddr().Network(); got != network {
		return nil, fmt.Errorf("netio: cannot adopt a %s socket as %s", got, network)
	}
	fd, err := duplicate(c, syscall.SOCK_DGRAM)
	if err != nil {
		return nil, err
	}
	local, err := syscall.Getsockname(fd)
	if err != nil {
		_ = syscall.Close(fd)
		return nil, named("getsockname", err)
	}
	calls, err := callsFor(fd, local)
	if err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	_ = c.Close() // the socket lives on in fd
	d := &DatagramConn[A]{desc: desc{fd: int32(fd), info: socketInfo(fd, c)}, calls: calls}
	runtime.SetFinalizer(d, (*DatagramConn[A]).Close)
	return d, nil
}
