package netio

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestZonesGoByNameOrNumber(t *testing.T) {
	ifc, err := net.InterfaceByIndex(1)
	require.NoError(t, err)
	for zone, want := range map[string]string{"": "", ifc.Name: ifc.Name, "1": ifc.Name, "99999": "99999"} {
		ip := netip.MustParseAddr("fe80::1")
		sa, err := ipSockaddr(netip.AddrPortFrom(ip.WithZone(zone), 7), true)
		require.NoError(t, err)
		assert.Equal(t, netip.AddrPortFrom(ip.WithZone(want), 7), addrPortOf(sa))
	}
}
