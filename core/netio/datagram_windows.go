package netio

import (
	"context"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// UDP sockets are opened here and not by package net, which hides ICMP errors from
// a connected one, and which cannot open any under Wine 8.

func (ListenConfig) listenUnixgram(string) (*UnixgramConn, error) {
	return nil, unsupported("a Unix datagram socket")
}

func (Dialer) dialUnixgram(string) core.Future[*UnixgramConn] {
	return failedDial[*UnixgramConn]("unixgram", unsupported("a Unix datagram socket"))
}

func (lc ListenConfig) listenUDP(network, address string) (*UDPConn, error) {
	local, err := resolveUDP(context.Background(), network, address)
	if err != nil {
		return nil, opError("listen", network, nil, nil, err)
	}
	s := udpSocket{network: network, local: local, control: lc.control}
	if network == "udp" && local.Addr().IsUnspecified() {
		if fd, err := sock.Socket(syscall.AF_INET6, syscall.SOCK_DGRAM); err == nil {
			_ = sock.Close(fd) // it has shown that there is IPv6
			s.local = netip.AddrPortFrom(netip.IPv6Unspecified(), local.Port())
		}
	}
	c, err := s.open()
	return c, opError("listen", network, nil, net.UDPAddrFromAddrPort(local), err)
}

func (d Dialer) dialUDP(network, address string) core.Future[*UDPConn] {
	return &netDial[*UDPConn]{open: func(ctx context.Context) (*UDPConn, error) {
		if d.Timeout != 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, d.Timeout)
			defer cancel()
		}
		remote, err := resolveUDP(ctx, network, address)
		if err != nil {
			return nil, opError("dial", network, d.LocalAddr, nil, err)
		}
		c, err := d.connectUDP(network, remote)
		return c, opError("dial", network, d.LocalAddr, net.UDPAddrFromAddrPort(remote), err)
	}}
}

func (d Dialer) connectUDP(network string, remote netip.AddrPort) (*UDPConn, error) {
	switch remote.Addr() { // a wildcard means this host
	case netip.IPv4Unspecified():
		remote = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), remote.Port())
	case netip.IPv6Unspecified():
		remote = netip.AddrPortFrom(netip.IPv6Loopback(), remote.Port())
	}
	s := udpSocket{network: network, remote: remote, control: d.Control}
	if d.LocalAddr != nil {
		local, ok := d.LocalAddr.(*net.UDPAddr)
		if !ok {
			return nil, &net.AddrError{Err: "mismatched local address type", Addr: d.LocalAddr.String()}
		}
		s.local = local.AddrPort()
		if ip := s.local.Addr().Unmap(); !ip.IsValid() || ip.IsUnspecified() {
			s.local = netip.AddrPortFrom(wildcard(remote.Addr().Is6()), s.local.Port())
		}
	}
	c, err := s.open()
	if err == nil && d.picksPort() && c.LocalAddr().String() == c.RemoteAddr().String() {
		defer c.Close() // it has reached itself; while it holds that port, the next gets another
		return s.open()
	}
	return c, err
}

func wildcard(ipv6 bool) netip.Addr {
	if ipv6 {
		return netip.IPv6Unspecified()
	}
	return netip.IPv4Unspecified()
}

// resolveUDP is net.ResolveUDPAddr with a context. It too prefers IPv4.
func resolveUDP(ctx context.Context, network, address string) (netip.AddrPort, error) {
	if network != "udp" && network != "udp4" && network != "udp6" {
		return netip.AddrPort{}, net.UnknownNetworkError(network)
	}
	if address == "" {
		address = ":0"
	}
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, network, service)
	if err != nil || host == "" {
		return netip.AddrPortFrom(wildcard(network == "udp6"), uint16(port)), err
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, strings.Replace(network, "udp", "ip", 1), host)
	if err != nil {
		return netip.AddrPort{}, err
	}
	ip := ips[max(slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() }), 0)]
	if literal, err := netip.ParseAddr(host); err == nil {
		ip = literal // with its zone
	}
	return netip.AddrPortFrom(ip.Unmap(), uint16(port)), nil
}

// A udpSocket describes a socket to open. One of its addresses may be missing.
type udpSocket struct {
	network       string
	local, remote netip.AddrPort
	control       func(network, address string, c syscall.RawConn) error
}

func (s udpSocket) open() (*UDPConn, error) {
	address, family, variant := s.local, syscall.AF_INET, "udp4"
	if s.remote.IsValid() {
		address = s.remote
	}
	ipv6 := address.Addr().Is6()
	if ipv6 {
		family, variant = syscall.AF_INET6, "udp6"
	}
	fd, err := sysSocket(family, syscall.SOCK_DGRAM)
	if err != nil {
		return nil, named("socket", err)
	}
	c := &UDPConn{desc: desc{fd: int32(fd), info: &info{network: "udp", socket: true}}, calls: plainUDPCalls(ipv6)}
	s.setDefaults(fd, ipv6)
	if s.control != nil {
		err = s.control(variant, address.String(), rawConn{&c.desc})
	}
	if err == nil {
		err = s.attach(fd, ipv6, c.info)
	}
	if err != nil {
		_ = c.Close() // nothing was sent
		return nil, err
	}
	runtime.SetFinalizer(c, (*UDPConn).Close)
	return c, nil
}

// setDefaults ignores failures: a system that lacks an option lacks what it controls.
func (s udpSocket) setDefaults(fd int, ipv6 bool) {
	_ = sock.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_BROADCAST, 1)
	if ipv6 && s.network == "udp" {
		_ = sock.SetsockoptInt(fd, syscall.IPPROTO_IPV6, syscall.IPV6_V6ONLY, 0)
	}
	if !s.remote.IsValid() { // as on Unix, only a connected socket hears of ICMP errors
		_ = sock.Ioctl(fd, windows.SIO_UDP_CONNRESET, 0)
		_ = sock.Ioctl(fd, windows.SIO_UDP_NETRESET, 0)
	}
}

// attach binds and connects fd, and notes its addresses.
func (s udpSocket) attach(fd int, ipv6 bool, in *info) error {
	from, err := ipSockaddr(s.local, ipv6)
	if err == nil && from != nil {
		err = named("bind", sock.Bind(fd, from))
	}
	if err != nil {
		return err
	}
	to, err := ipSockaddr(s.remote, ipv6)
	if err == nil && to != nil {
		err, in.remote = named("connect", sock.Connect(fd, to)), net.UDPAddrFromAddrPort(s.remote)
	}
	if err != nil {
		return err
	}
	local, err := sysLocalAddr(fd)
	in.local = net.UDPAddrFromAddrPort(local)
	return named("getsockname", err)
}
