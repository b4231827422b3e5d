package pollertest

import (
	"fmt"
	"math"
	"syscall"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

func tokensComeBackWhole(r *rig) {
	tokens := []core.Token{0, 1, 1 << 31, 1 << 32, 1<<32 | 1, 1 << 63, 0x0123456789abcdef, math.MaxUint64}
	peers := make([]end, len(tokens))
	for i, t := range tokens {
		var e end
		e, peers[i] = r.socketPair()
		r.watch(e, t)
	}
	for i, t := range tokens {
		r.settle()
		r.send(peers[i], "x")
		r.expect(t, core.Readable, fmt.Sprintf("the socket registered with token %#x became readable, but no Readable "+
			"event had that token. Each event must carry the token of its own descriptor.", t))
	}
}

func readyBeforeRegister(r *rig) {
	e, peer := r.socketPair()
	r.send(peer, "x")
	r.watch(e, 1)
	r.expect(1, core.Readable, "a socket had data before it was registered and armed, but was not reported Readable.")
	r.arm(e, 1, core.Writable)
	r.expect(1, core.Writable, "an empty socket was armed for writing, but was not reported Writable.")
}

func readyAfterEachArm(r *rig) {
	e, peer := r.socketPair()
	r.register(e, 1)
	for round := range 4 {
		// The change comes after Arm in even rounds, and just before it in odd ones.
		provoke := func(i core.Interest, change func()) {
			r.settle()
			if round%2 == 0 {
				defer change()
			} else {
				change()
			}
			r.arm(e, 1, i)
		}
		provoke(core.Readable, func() { r.send(peer, "x") })
		r.expect(1, core.Readable, "a socket was emptied and armed, and got more data, but was not reported Readable.")
		r.drain(e)

		r.fill(e)
		provoke(core.Writable, func() { r.drain(peer) })
		r.expect(1, core.Writable, "a socket was filled and armed, and its peer made room, but it was not reported Writable.")
	}
}

func directionsAreIndependent(r *rig) {
	const complaint = "a socket was armed for reading and for writing, but only one was reported. Arming or " +
		"reporting one direction must leave the other armed."
	orders := [][2]core.Interest{{core.Readable, core.Writable}, {core.Writable, core.Readable}}
	var t core.Token
	for _, arms := range orders {
		for _, changes := range orders {
			t++
			e, peer := r.socketPair()
			r.fill(e)
			r.register(e, t)
			r.settle()
			r.arm(e, t, arms[0])
			r.arm(e, t, arms[1])
			for _, i := range changes {
				if i == core.Readable {
					r.send(peer, "x")
				} else {
					r.drain(peer)
				}
				r.expect(t, i, complaint)
			}
		}
	}
}

func endOfStreamIsReadable(r *rig) {
	e, peer := r.tcpPair()
	r.watch(e, 1)
	r.settle()
	r.must(sock.Shutdown(peer.fd, syscall.SHUT_WR), "shutdown")
	r.expect(1, core.Readable, "the peer ended its stream, but the socket was not reported Readable, so a reader "+
		"would never see EOF. Report a hang-up as Readable.")
}

func resetIsReadableAndWritable(r *rig) {
	e, peer := r.tcpPair()
	r.fill(e)
	r.register(e, 1)
	r.settle()
	r.arm(e, 1, core.Readable)
	r.arm(e, 1, core.Writable)
	r.reset(peer)
	r.expect(1, core.Readable|core.Writable, "the peer reset the connection, but the socket was not reported both "+
		"Readable and Writable, so a reader or a writer would never see the error.")
}

func endBehindData(r *rig) {
	e, peer := r.tcpPair()
	r.send(peer, "last words")
	r.must(sock.Shutdown(peer.fd, syscall.SHUT_WR), "shutdown")
	r.readLikeTheReactor(e, 1, math.MaxInt, "the end of the stream")

	e, peer = r.tcpPair()
	r.send(peer, "last words")
	r.reset(peer)
	r.readLikeTheReactor(e, 2, math.MaxInt, "a reset")
}

func dataBehindUrgentData(r *rig) {
	e, peer := r.tcpPair()
	r.send(peer, "before")
	r.must(sock.WriteUrgent(peer.fd, []byte("!")), "sending urgent data")
	r.send(peer, "after")
	r.readLikeTheReactor(e, 1, len("before"+"after"), "urgent data (EPOLLPRI), and more data behind it,")
}

// readLikeTheReactor reads want bytes, or to the end. After a short read it
// waits for the next report, unless the last one said Hangup.
func (r *rig) readLikeTheReactor(e end, t core.Token, want int, hidden string) {
	r.t.Helper()
	r.register(e, t)
	for buf := make([]byte, 1024); want > 0; {
		r.arm(e, t, core.Readable)
		hangup := r.expect(t, core.Readable, "data and "+hidden+" arrived together. The caller read the data, then "+
			"waited for ever. Add Hangup to such an event, or report the descriptor again after the next Arm.")
		for more := true; more; more = hangup {
			n, err := sock.Read(e.fd, buf)
			if err == syscall.EAGAIN {
				break
			}
			if n <= 0 {
				return
			}
			want -= n
		}
	}
}

func readyDescriptorsGoQuiet(r *rig) {
	for t := range core.Token(2) {
		e, peer := r.socketPair()
		r.send(peer, "never read")
		if t == 1 {
			peer.close()
		}
		r.watch(e, t)
		r.arm(e, t, core.Writable)
		r.expect(t, core.Readable|core.Writable, "a socket with data and room was not reported (rule 2).")
	}
	r.settle()
	r.block()
	if !settlesDown(2 * moment) {
		r.fatalf("the process burns CPU while descriptors stay ready and are not armed again. A loop inside the " +
			"poller is probably level-triggered.")
	}
	r.unblock()
}

func deregisteredIsSilent(r *rig) {
	open, openPeer := r.socketPair()
	closed, closedPeer := r.socketPair()
	r.dup(closed.fd) // epoll goes on watching a closed descriptor that has a duplicate
	deregisterOpen, deregisterClosed := r.watch(open, 1), r.watch(closed, 2)
	r.settle()
	deregisterOpen()
	deregisterClosed()
	closed.close()
	r.send(openPeer, "x")
	r.send(closedPeer, "x")
	r.wait(moment)
	r.wait(moment)
	if (r.reported[1]|r.reported[2])&core.Readable != 0 {
		r.fatalf("data that arrived after Deregister was reported. Remove the descriptor from the kernel's set " +
			"in Deregister; closing it is not enough.")
	}
}

func registerAgain(r *rig) {
	e, peer := r.socketPair()
	deregister := r.watch(e, 1)
	r.send(peer, "x")
	r.expect(1, core.Readable, "a socket with data was not reported (rule 2).")
	deregister()
	r.watch(e, 2)
	r.expect(2, core.Readable, "a socket with data was deregistered and registered again, but was not reported "+
		"with its new token.")
}

func overflowIsKept(r *rig) {
	const sockets = 300 // more than a usual batch, too
	for t := range core.Token(sockets) {
		e, peer := r.socketPair()
		r.send(peer, "x")
		r.watch(e, t)
	}
	for t := range core.Token(sockets) {
		r.expect(t, core.Readable, fmt.Sprintf("%d sockets were ready and Wait had room for 3, but some were never "+
			"reported. Keep what does not fit for the next call, and do not block while any is left.", sockets))
	}
}
