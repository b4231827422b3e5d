package netio

import (
	"net"
	"net/netip"
	"syscall"
)

// addrPortOf gives an IPv4 peer of a dual-stack socket its IPv4 address.
func addrPortOf(sa syscall.Sockaddr) netip.AddrPort {
	switch sa := sa.(type) {
	case *syscall.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(sa.Addr), uint16(sa.Port))
	case *syscall.SockaddrInet6:
		return netip.AddrPortFrom(ipv6Addr(sa.Addr, sa.ZoneId), uint16(sa.Port))
	}
	return netip.AddrPort{}
}

func ipv6Addr(ip [16]byte, zone uint32) netip.Addr {
	return netip.AddrFrom16(ip).Unmap().WithZone(zoneName(zone))
}

// checkFamily reports whether a socket of the given family can reach ip.
func checkFamily(ip netip.Addr, ipv6 bool) error {
	if !ipv6 && !ip.Unmap().Is4() {
		return &net.AddrError{Err: "non-IPv4 address", Addr: ip.String()}
	}
	return nil
}

// ipSockaddr returns nil for the zero address.
func ipSockaddr(ap netip.AddrPort, ipv6 bool) (syscall.Sockaddr, error) {
	ip, port := ap.Addr(), int(ap.Port())
	if !ip.IsValid() {
		return nil, nil
	}
	if err := checkFamily(ip, ipv6); err != nil {
		return nil, err
	}
	if ipv6 {
		return &syscall.SockaddrInet6{Addr: ip.As16(), Port: port, ZoneId: zoneIndex(ip.Zone())}, nil
	}
	return &syscall.SockaddrInet4{Addr: ip.As4(), Port: port}, nil
}

// streamAddr returns the address of one end of a stream socket.
func streamAddr(sa syscall.Sockaddr) net.Addr {
	if ap := addrPortOf(sa); ap.IsValid() {
		return net.TCPAddrFromAddrPort(ap)
	}
	return &net.UnixAddr{Net: "unix", Name: pathOf(sa)}
}

func pathOf(sa syscall.Sockaddr) string {
	if sa, ok := sa.(*syscall.SockaddrUnix); ok {
		return sa.Name
	}
	return ""
}

// A fileAddr is the name of a descriptor that is not a socket.
type fileAddr string

func (fileAddr) Network() string  { return "file" }
func (a fileAddr) String() string { return string(a) }
