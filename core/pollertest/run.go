package pollertest

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/rouse-rt/rouse/core"
)

// patience is how long anything may take before it counts as never.
var patience = 10 * time.Second

// Run checks the pollers that newPoller makes, a fresh one for each subtest. It
// takes a few seconds.
func Run(t *testing.T, newPoller func() (core.Poller, error)) {
	warmUp(t, newPoller)
	for i, r := range rules() {
		t.Run(fmt.Sprintf("rule %d %s", i+1, r.name), func(t *testing.T) {
			for _, c := range append(r.checks, systemChecks[r.name]...) {
				t.Run(c.name, func(t *testing.T) {
					c.run(newRig(t, newPoller, fmt.Sprintf("Poller rule %d (%s)", i+1, r.name)))
				})
			}
		})
	}
	for _, s := range append(situations(), systemSituations...) {
		t.Run(s.name, func(t *testing.T) { s.run(newStage(t, newPoller, s.promise)) })
	}
}

// Soak races a million wakes against the executor's falling asleep, which [Run]
// does only briefly. It takes from seconds to minutes.
func Soak(t *testing.T, newPoller func() (core.Poller, error)) {
	warmUp(t, newPoller)
	newStage(t, newPoller, wakePromise).raceWakes(1_000_000, math.MaxInt64)
}

type rule struct {
	name   string
	checks []check
}

type check struct {
	name string
	run  func(*rig)
}

// rules lists the rules in the order of the documentation of [core.Poller].
func rules() []rule {
	return []rule{
		{"Tokens", []check{
			{"all 64 bits", tokensComeBackWhole},
		}},
		{"Readiness", []check{
			{"ready already", readyBeforeRegister},
			{"ready again and again", readyAfterEachArm},
			{"both directions", directionsAreIndependent},
		}},
		{"Hang-up", []check{
			{"end of stream", endOfStreamIsReadable},
			{"reset", resetIsReadableAndWritable},
			{"end behind data", endBehindData},
			{"urgent data", dataBehindUrgentData},
		}},
		{"Hints", []check{{"no endless repeats", readyDescriptorsGoQuiet}}},
		{"Deregister", []check{
			{"silence", deregisteredIsSilent},
			{"registering again", registerAgain},
		}},
		{"Timeout", []check{
			{"zero", zeroTimeoutDoesNotBlock},
			{"positive", timeoutsAreKept},
			{"no limit", endlessWaitBlocks},
		}},
		{"Overflow", []check{{"small slice", overflowIsKept}}},
		{"Notify", []check{
			{"before Wait", notifyIsRemembered},
			{"racing Wait", notifyRacesWait},
			{"around Close", notifyAroundClose},
		}},
		{"Concurrency", []check{
			{"changes during Wait", changesReachWait},
			{"many goroutines", manyGoroutines},
		}},
		{"Close", []check{
			{"registered descriptors", closeLeavesDescriptors},
			{"two pollers", pollersAreIndependent},
		}},
	}
}

type situation struct {
	name    string
	run     func(*stage)
	promise string
}

const wakePromise = "A wake from another goroutine is never lost (Poller rule 8)"

func situations() []situation {
	return []situation{
		{"wake at the edge of sleep", wakeAtTheEdgeOfSleep, wakePromise},
		{"moved future", movedFuture, "A future that moves wakes its new task (Poller rule 2)"},
		{"busy tasks", busyTasks, "Timers and sockets run beside tasks that never wait (Poller rule 6)"},
		{"idle", idle, "An idle executor uses no CPU (Poller rules 4 and 6)"},
		{"many connections", manyConnections, "Each connection gets its own bytes (Poller rules 1, 2 and 7)"},
		{"reader and writer", readersAndWriter, "Every task that waits on a connection wakes (Poller rule 2)"},
		{"data with the end", dataWithTheEnd, "A reader gets every byte, then EOF (Poller rule 3)"},
		{"half-close", halfClose, "A reply to a peer that has half-closed arrives whole (Poller rules 2 and 4)"},
		{"backpressure", backpressure, "Bytes that nobody reads cost neither memory nor CPU (Poller rule 4)"},
		{"reset during a read", resetDuringRead, "A reader whose peer resets gets ECONNRESET (Poller rule 3)"},
		{"broken connections", brokenConnections, "A broken connection fails alone, with its errno (Poller rule 3)"},
		{"odd reads and writes", oddReadsAndWrites, "Unusual buffers work (Poller rules 1 and 2)"},
		{"close during a wait", closeDuringWait, "Close ends every wait, and closes once (Poller rules 5, 8 and 9)"},
		{"open duplicate", openDuplicate, "A closed connection is silent though a duplicate is open (Poller rule 5)"},
		{"failed dials", failedDials, "A dial fails as package net's does, and leaks nothing (Poller rules 3 and 5)"},
		{"datagrams", datagrams, "Odd datagrams reach the receiver (Poller rule 2)"},
		{"ICMP error", icmpError, "An ICMP error reaches the receiver, whose socket lives on (Poller rule 3)"},
	}
}
