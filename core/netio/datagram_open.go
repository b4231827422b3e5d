package netio

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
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
	return lc.listenUDP(network, address)
}

// ListenUnixgram is [ListenConfig.ListenUnixgram] with the defaults.
func ListenUnixgram(path string) (*UnixgramConn, error) { return ListenConfig{}.ListenUnixgram(path) }

// ListenUnixgram binds a Unix datagram socket. As with package net, its file is
// left for the caller to remove. Windows gives errors.ErrUnsupported.
func (lc ListenConfig) ListenUnixgram(path string) (*UnixgramConn, error) {
	return lc.listenUnixgram(path)
}

// DialUDP is [Dialer.DialUDP] with the defaults.
func DialUDP(network, address string) core.Future[*UDPConn] {
	return Dialer{}.DialUDP(network, address)
}

// DialUDP returns a future for a connected "udp", "udp4" or "udp6" socket.
func (d Dialer) DialUDP(network, address string) core.Future[*UDPConn] {
	if !strings.HasPrefix(network, "udp") {
		return failedDial[*UDPConn](network, net.UnknownNetworkError(network))
	}
	return d.dialUDP(network, address)
}

// DialUnixgram is [Dialer.DialUnixgram] with the defaults.
func DialUnixgram(path string) core.Future[*UnixgramConn] { return Dialer{}.DialUnixgram(path) }

// DialUnixgram returns a future for a connected Unix datagram socket. It gets
// replies only if the dialer has a LocalAddr. Windows gives errors.ErrUnsupported.
func (d Dialer) DialUnixgram(path string) core.Future[*UnixgramConn] {
	return d.dialUnixgram(path)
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
	local, err := sock.Getsockname(fd)
	if err != nil {
		_ = sock.Close(fd)
		return nil, named("getsockname", err)
	}
	calls, err := callsFor(fd, local)
	if err != nil {
		_ = sock.Close(fd)
		return nil, err
	}
	_ = c.Close() // the socket lives on in fd
	d := &DatagramConn[A]{desc: desc{fd: int32(fd), info: socketInfo(fd, c)}, calls: calls}
	runtime.SetFinalizer(d, (*DatagramConn[A]).Close)
	return d, nil
}
