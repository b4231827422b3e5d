package stream

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

// Describe implements [core.Describer].
func (ReadFuture) Describe(d *core.Description) { d.Add("a read") }

// Describe implements [core.Describer].
func (FrameFuture) Describe(d *core.Description) { d.Add("the read of a frame") }

// Describe implements [core.Describer].
func (WriteAllFuture) Describe(d *core.Description) { d.Add("a write") }

// Describe implements [core.Describer].
func (FlushFuture) Describe(d *core.Description) { d.Add("a flush") }

// Describe implements [core.Describer].
func (*Handshake) Describe(d *core.Description) { d.Add("a TLS handshake") }

func (*pump) Describe(d *core.Description) { d.Add("a copy") }

func (*duplex) Describe(d *core.Description) { d.Add("a copy in both directions") }

// Describe implements [core.Describer].
func (*Bridge) Describe(d *core.Description) {
	d.Add("the goroutines that use a connection as a net.Conn")
}
