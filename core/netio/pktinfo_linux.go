package netio

import (
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A datagram's local address travels as an in_pktinfo or an in6_pktinfo; see ip(7)
// and ipv6(7).

// controlSize holds both, and what else a user may have asked for, such as timestamps.
const controlSize = 192

// A control is the ancillary data of one datagram.
type control struct {
	_     [0]unix.Cmsghdr // for its alignment
	bytes [controlSize]byte
}

// enablePktinfo asks an IPv6 socket for in_pktinfo too, since only that names an
// address from which an IPv4 broadcast can be answered.
func enablePktinfo(fd int, ipv6 bool) error {
	if err := unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_PKTINFO, 1); err != nil || !ipv6 {
		return err
	}
	return unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
}

// localAddrIn returns the address to reply from, or zero if there is none.
func localAddrIn(messages []byte) netip.Addr {
	for len(messages) >= unix.SizeofCmsghdr {
		h, data, rest, err := unix.ParseOneSocketControlMessage(messages)
		switch {
		case err != nil:
			return netip.Addr{}
		case h.Level == unix.IPPROTO_IP && h.Type == unix.IP_PKTINFO && len(data) >= unix.SizeofInet4Pktinfo:
			if ip := netip.AddrFrom4([4]byte(data[4:])); !ip.IsUnspecified() { // ipi_spec_dst
				return ip
			}
		case h.Level == unix.IPPROTO_IPV6 && h.Type == unix.IPV6_PKTINFO && len(data) >= unix.SizeofInet6Pktinfo:
			switch ip := netip.AddrFrom16([16]byte(data)); {
			case ip.Is4In6() || ip.IsMulticast():
			case ip.IsLinkLocalUnicast():
				return ip.WithZone(zoneName(binary.NativeEndian.Uint32(data[16:])))
			default:
				return ip
			}
		}
		messages = rest
	}
	return netip.Addr{}
}

// setSource returns the length used, which is 0 unless from is of to's family.
func (c *control) setSource(from, to netip.Addr) int {
	from = from.Unmap()
	if !from.IsValid() || from.Is4() != to.Unmap().Is4() {
		return 0
	}
	h, data := (*unix.Cmsghdr)(unsafe.Pointer(c)), c.bytes[unix.CmsgLen(0):]
	size := unix.SizeofInet4Pktinfo
	if from.Is4() {
		h.Level, h.Type = unix.IPPROTO_IP, unix.IP_PKTINFO
		clear(data[:size])
		*(*[4]byte)(data[4:]) = from.As4()
	} else {
		h.Level, h.Type, size = unix.IPPROTO_IPV6, unix.IPV6_PKTINFO, unix.SizeofInet6Pktinfo
		*(*[16]byte)(data) = from.As16()
		binary.NativeEndian.PutUint32(data[16:], zoneIndex(from.Zone()))
	}
	h.SetLen(unix.CmsgLen(size))
	return unix.CmsgSpace(size)
}
