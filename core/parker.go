package core

import (
	"errors"
	"time"
)

// A parker is the Poller of an executor that was given none. It sleeps on a
// channel, which works on every OS and inside testing/synctest.
type parker struct {
	notified bell
	timer    *time.Timer
}

var errNoPoller = errors.New("rouse: the executor has no poller; make it with core.WithPoller")

func (*parker) Register(int, Token) error      { return errNoPoller }
func (*parker) Arm(int, Token, Interest) error { return errNoPoller }
func (*parker) Deregister(int) error           { return errNoPoller }
func (*parker) Close() error                   { return nil }

func (p *parker) Notify() error {
	p.notified.Wake()
	return nil
}

func (p *parker) Wait(_ []Event, timeout time.Duration) (int, error) {
	if timeout < 0 {
		<-p.notified
		return 0, nil
	}
	if p.timer == nil {
		p.timer = time.NewTimer(timeout)
	} else {
		p.timer.Reset(timeout)
	}
	select {
	case <-p.notified:
		p.timer.Stop()
	case <-p.timer.C:
	}
	return 0, nil
}
