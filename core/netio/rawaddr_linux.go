package netio

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// A rawAddr is a sockaddr_in or a sockaddr_in6; see ip(7) and ipv6(7).
type rawAddr [unix.SizeofSockaddrInet6]byte

// decode returns the zero address for any other family.
func (a *rawAddr) decode() netip.AddrPort {
	port := binary.BigEndian.Uint16(a[2:])
	switch binary.NativeEndian.Uint16(a[:]) {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(a[4:8])), port)
	case unix.AF_INET6:
		return netip.AddrPortFrom(ipv6Addr([16]byte(a[8:24]), binary.NativeEndian.Uint32(a[24:])), port)
	}
	return netip.AddrPort{}
}

// encode returns the length used, which is 0 for the zero address.
func (a *rawAddr) encode(ap netip.AddrPort, ipv6 bool) (uint32, error) {
	ip := ap.Addr()
	if !ip.IsValid() {
		return 0, nil
	}
	if err := checkFamily(ip, ipv6); err != nil {
		return 0, err
	}
	*a = rawAddr{}
	binary.BigEndian.PutUint16(a[2:], ap.Port())
	if !ipv6 {
		binary.NativeEndian.PutUint16(a[:], unix.AF_INET)
		*(*[4]byte)(a[4:]) = ip.As4()
		return unix.SizeofSockaddrInet4, nil
	}
	binary.NativeEndian.PutUint16(a[:], unix.AF_INET6)
	*(*[16]byte)(a[8:]) = ip.As16()
	binary.NativeEndian.PutUint32(a[24:], zoneIndex(ip.Zone()))
	return unix.SizeofSockaddrInet6, nil
}
