//go:build unix

package pollertest

import (
	"fmt"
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
			for _, c := range r.checks {
				t.Run(c.name, func(t *testing.T) {
					c.run(newRig(t, newPoller, fmt.Sprintf("Poller rule %d (%s)", i+1, r.name)))
				})
			}
		})
	}
	//SCENES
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
			{"descriptor 0", descriptorZeroIsWatched},
		}},
		{"Readiness", []check{
			{"ready already", readyBeforeRegister},
			{"ready again and again", readyAfterEachArm},
			{"both directions", directionsAreIndependent},
		}},
		{"Hang-up", []check{
			{"end of stream", endOfStreamIsReadable},
			{"reset", resetIsReadableAndWritable},
			{"pipes", closedPipeEndsAreReported},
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
			{"signals", signalsLeaveWaitAlone},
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
			{"close on exec", descriptorsCloseOnExec},
			{"two pollers", pollersAreIndependent},
		}},
	}
}
