package netio_test

import (
	"net"
	"net/netip"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func listenUDP(t testing.TB, network, address string) *netio.UDPConn {
	c, err := netio.ListenUDP(network, address)
	must(t, err)
	return keep(t, c)
}

// exchange sends whole, empty and oversized datagrams, alone and in batches.
func exchange[A netio.Address](t *testing.T, co *core.Co, client, server *netio.DatagramConn[A], clientAddr A) {
	buf := make([]byte, 4, 100)
	for sent, want := range map[string]string{"ping": "ping", "": "", "too long": "too "} {
		await(t, co, client.Send([]byte(sent)))
		got := await(t, co, server.Recv(buf))
		assert.Equal(t, netio.Message[A]{Data: []byte(want), Addr: clientAddr, Local: got.Local, Truncated: sent != want}, got)
	}

	const count = 100 // more than one batch, and more than a Unix socket queues
	core.Spawn(co.Context(), core.AsyncVoid(func(co *core.Co) error {
		var out []netio.Message[A]
		for i := range count {
			out = append(out, netio.Message[A]{Data: []byte(strconv.Itoa(i)), Addr: clientAddr})
		}
		for len(out) > 0 {
			out = out[await(t, co, server.SendBatch(out)):]
		}
		return nil
	}))
	in := make([]netio.Message[A], 70)
	for i := range in {
		in[i].Data = make([]byte, 0, 8)
	}
	for next := 0; next < count; {
		for _, m := range in[:await(t, co, client.RecvBatch(in))] {
			assert.Equal(t, strconv.Itoa(next), string(m.Data))
			next++
		}
	}
}

func TestUDP(t *testing.T) {
	testkit.NoLeaks(t)
	for _, c := range []struct{ listen, dial string }{{"127.0.0.1", "127.0.0.1"}, {"", "127.0.0.1"}, {"", "::1"}, {"", "localhost"}} {
		server := listenUDP(t, "udp", c.listen+":0")
		address := net.JoinHostPort(c.dial, strconv.Itoa(server.LocalAddr().(*net.UDPAddr).Port))
		run(t, func(co *core.Co) {
			client := keep(t, await(t, co, netio.DialUDP("udp", address)))
			exchange(t, co, client, server, netip.MustParseAddrPort(client.LocalAddr().String()))
		})
	}
}

func TestUDPNamesTheCauseOfABadAddress(t *testing.T) {
	c := listenUDP(t, "udp4", "127.0.0.1:0")
	good, bad := c.LocalAddr().(*net.UDPAddr).AddrPort(), netip.MustParseAddrPort("[::1]:9")
	run(t, func(co *core.Co) {
		msgs := []netio.Message[netip.AddrPort]{{Addr: good}, {Addr: bad}}
		assert.Equal(t, 1, await(t, co, c.SendBatch(msgs)))
		assert.ErrorContains(t, core.Do(co, c.SendBatch(msgs[1:])), "non-IPv4 address")
		noPeer := core.Do(co, c.Send(nil))
		assert.Error(t, noPeer)
		if runtime.GOOS != "windows" { // Winsock has other names for it
			assert.ErrorContains(t, noPeer, "destination address required")
		}
		assert.ErrorContains(t, core.Do(co, netio.DialUDP("tcp", good.String())), "unknown network")
	})
}
