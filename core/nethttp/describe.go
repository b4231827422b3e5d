package nethttp

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

func (v *visit) Describe(d *core.Description) { core.Describe(d, v.step) }

func (l *loan) Describe(d *core.Description) {
	if l.handshake != nil {
		l.handshake.Describe(d)
	} else {
		d.Add("net/http, which has the connection")
	}
}
