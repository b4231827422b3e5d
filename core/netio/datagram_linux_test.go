package netio_test

import (
	"net"
	"net/netip"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
)

func TestWildcardUDPRepliesFromTheAddressAsked(t *testing.T) {
	for _, c := range []struct{ network, client, asked, replies string }{
		{"udp4", "127.0.0.1", "127.0.0.2", "127.0.0.2"},
		{"udp", "127.0.0.1", "127.0.0.3", "127.0.0.3"},
		{"udp", "127.0.0.1", "127.255.255.255", "127.0.0.1"},
		{"udp", "::1", "::1", "::1"},
		{"udp6", "::1", "::1", "::1"},
	} {
		server, client := listenUDP(t, c.network, ":0"), listenUDP(t, "udp", net.JoinHostPort(c.client, "0"))
		must(t, server.SetDeadline(time.Now().Add(5*time.Second)))
		to := netip.AddrPortFrom(netip.MustParseAddr(c.asked), server.LocalAddr().(*net.UDPAddr).AddrPort().Port())
		run(t, func(co *core.Co) {
			for range 3 {
				await(t, co, client.SendTo([]byte("x"), to))
			}
			m := await(t, co, server.Recv(make([]byte, 9)))
			assert.Equal(t, c.replies, m.Local.String())
			await(t, co, server.SendMessage(m))
			batch := make([]netio.Message[netip.AddrPort], 2)
			for left := 2; left > 0; {
				left -= await(t, co, server.SendBatch(batch[:await(t, co, server.RecvBatch(batch))]))
			}
			for range 3 {
				reply := await(t, co, client.Recv(nil))
				assert.Equal(t, c.replies, reply.Addr.Addr().String())
				assert.Zero(t, reply.Local)
			}
		})
	}
}

func TestAllocWildcardUDP(t *testing.T) {
	c := listenUDP(t, "udp", ":0")
	ip := netip.MustParseAddr("127.0.0.2")
	m := netio.Message[netip.AddrPort]{Data: []byte("x"), Local: ip, Addr: netip.AddrPortFrom(ip, c.LocalAddr().(*net.UDPAddr).AddrPort().Port())}
	run(t, func(co *core.Co) {
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			await(t, co, c.SendMessage(m))
			m = await(t, co, c.Recv(m.Data))
		}))
	})
}

func listenUnixgram(t *testing.T) (*netio.UnixgramConn, string) {
	path := socketPath(t)
	c, err := netio.ListenUnixgram(path)
	must(t, err)
	return keep(t, c), path
}

func TestSendToAFullUnixReceiverWaits(t *testing.T) {
	testkit.NoLeaks(t)
	for _, ending := range []string{"drained", "deadline", "closed", "receiver gone"} {
		sender, _ := listenUnixgram(t)
		receiver, path := listenUnixgram(t)
		other, otherPath := listenUnixgram(t)
		makeBlocking(t, sender)
		// With room here, the receiver's queue is what fills up.
		raw, err := sender.SyscallConn()
		must(t, err)
		must(t, raw.Control(func(fd uintptr) { must(t, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_SNDBUF, 8<<20)) }))
		const count = 2000
		run(t, func(co *core.Co) {
			polls, sent := 0, 0
			task := core.Spawn(co.Context(), core.PollFunc[core.Void](func(cx *core.Context) (_ core.Void, err error) {
				for polls++; sent < count; sent++ {
					if _, err = sender.SendTo([]byte(strconv.Itoa(sent)), path).Poll(cx); err != nil {
						break
					}
				}
				return core.Void{}, err
			}))
			for before := -1; before != sent; settle(co) {
				before = sent
			}
			polls = 0
			settle(co)
			assert.Zero(t, polls)

			switch ending {
			case "drained":
				for i := range count {
					assert.Equal(t, strconv.Itoa(i), string(await(t, co, receiver.Recv(make([]byte, 9))).Data))
				}
				await(t, co, task)
				await(t, co, sender.SendTo(nil, otherPath))
				await(t, co, other.Recv(nil))
			case "deadline":
				must(t, sender.SetWriteDeadline(time.Now().Add(time.Millisecond)))
				assert.ErrorIs(t, core.Do(co, task), os.ErrDeadlineExceeded)
			case "closed":
				must(t, sender.Close())
				assert.ErrorIs(t, core.Do(co, task), net.ErrClosed)
			default:
				must(t, receiver.Close())
				assert.ErrorIs(t, core.Do(co, task), syscall.ECONNREFUSED)
			}
		})
	}
}
