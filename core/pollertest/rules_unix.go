//go:build unix

package pollertest

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
)

// systemChecks has, by the name of their rule, the checks that need Unix.
var systemChecks = map[string][]check{
	"Tokens":     {{"descriptor 0", descriptorZeroIsWatched}},
	"Hang-up":    {{"pipes", closedPipeEndsAreReported}},
	"Deregister": {{"reused number", registerReusedNumber}},
	"Timeout":    {{"signals", signalsLeaveWaitAlone}},
	"Close":      {{"close on exec", descriptorsCloseOnExec}},
}

func descriptorZeroIsWatched(r *rig) {
	e, peer := r.socketPair()
	r.asStdin(e)
	for t := range core.Token(2) {
		deregister := r.watch(end{fd: 0}, t)
		r.send(peer, "x")
		r.expect(t, core.Readable, "descriptor 0 became readable but was not reported. Do not use 0 to mean "+
			"\"none\" or \"wake-up\".")
		r.drain(e)
		deregister()
	}
}

// A pipe's end comes as a bare hang-up or error, with no "readable" or "writable" beside it.
func closedPipeEndsAreReported(r *rig) {
	reader, itsWriter := r.pipe()
	itsReader, writer := r.pipe()
	r.fill(writer)
	r.watch(reader, 1)
	r.register(writer, 2)
	r.arm(writer, 2, core.Writable)
	r.settle()
	itsWriter.close()
	r.expect(1, core.Readable, "a pipe lost its writer, but was not reported Readable. Report a hang-up as Readable.")
	itsReader.close()
	r.expect(2, core.Writable, "a full pipe lost its reader, but was not reported Writable. Report an error as "+
		"Readable and Writable.")
}

func signalsLeaveWaitAlone(r *rig) {
	defer signalStorm()()
	r.begin(2 * moment)
	res := r.finish("Wait never times out while signals arrive. After EINTR, wait only for the time that is left.")
	if res.took < 2*moment {
		r.fatalf("a signal ended Wait early. After EINTR, wait again for the time that is left.")
	}
}

func descriptorsCloseOnExec(r *rig) {
	e, _ := r.socketPair()
	before := descriptors()
	second := openRig(r.fixture, r.newPoller)
	second.watch(e, 1)
	second.wait(time.Millisecond)
	if fds := r.inherited(descriptorsSince(before)); fds != "" {
		r.fatalf("a child process inherits the poller's descriptors%s. Open them with close-on-exec set.", fds)
	}
}

func registerReusedNumber(r *rig) {
	e, peer := r.socketPair()
	deregister := r.watch(e, 1)
	r.send(peer, "x")
	r.expect(1, core.Readable, "a socket with data was not reported (rule 2).")
	deregister()

	other, otherPeer := r.socketPair()
	r.must(unix.Dup2(other.fd, e.fd), "dup2")
	r.watch(e, 2)
	r.settle()
	r.send(otherPeer, "x")
	r.expect(2, core.Readable, "a new socket took the number of a deregistered one, but was not reported with its own token.")
}
