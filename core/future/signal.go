package future

import (
	"os"
	"os/signal"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/waitqueue"
)

// Signal returns a future for the next of the given signals. They are caught
// from this call until the future finishes or is cancelled, so a second Ctrl-C
// ends a program that is slow to stop. Cancelling it drops a signal that has
// just come; in a select loop, [Keep] it.
//
// For a signal that comes again and again, give [signal.Notify] a channel and
// read that with a [Receiver].
func Signal(sig os.Signal, more ...os.Signal) core.Future[os.Signal] {
	ch := make(chan os.Signal, 1)
	signal.Notify(ch, append([]os.Signal{sig}, more...)...)
	return &caught{ch, relay[os.Signal]{op: recvOp[os.Signal](ch)}}
}

type caught struct {
	ch    chan os.Signal
	relay relay[os.Signal]
}

func (c *caught) Poll(cx *core.Context) (os.Signal, error) {
	sig, err := c.relay.attempt(waitqueue.InTask(cx, onlyTicket))
	if err != core.ErrPending {
		signal.Stop(c.ch)
	}
	return sig, err
}

func (c *caught) Cancel() {
	signal.Stop(c.ch)
	c.relay.cancel(onlyTicket)
}
