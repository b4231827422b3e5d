// Package pollertest checks an implementation of [core.Poller]:
//
//	func TestConformance(t *testing.T) { pollertest.Run(t, mypoller.New) }
//
// Run tests each numbered rule of the interface on the bare poller, then puts
// the poller under an executor and real sockets, in the situations that have
// broken other runtimes. Fix the rules first: one broken rule fails many
// situations.
//
// The checks measure the whole process's CPU time, goroutines and descriptors,
// and briefly replace descriptor 0, so no other test may run in parallel. All
// traffic stays on the loopback interface. On Windows only the checks that need
// nothing but TCP and UDP sockets are run.
package pollertest
