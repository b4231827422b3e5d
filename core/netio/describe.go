package netio

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

// Describe implements [core.Describer].
func (ReadFuture) Describe(d *core.Description) { d.Add("a read") }

// Describe implements [core.Describer].
func (BorrowFuture) Describe(d *core.Description) { d.Add("a read") }

// Describe implements [core.Describer].
func (ReadableFuture) Describe(d *core.Description) { d.Add("a read") }

// Describe implements [core.Describer].
func (WriteAllFuture) Describe(d *core.Description) { d.Add("a write") }

// Describe implements [core.Describer].
func (WriteSomeFuture) Describe(d *core.Description) { d.Add("a write") }

func (flush) Describe(d *core.Description) { d.Add("a flush") }

func (*sender) Describe(d *core.Description) { d.Add("a peer to take queued output") }

// Describe implements [core.Describer].
func (AcceptFuture) Describe(d *core.Description) { d.Add("a connection to accept") }

func (*connect) Describe(d *core.Description) { d.Add("a dial") }

func (*netDial[T]) Describe(d *core.Description) { d.Add("a dial") }

// Describe implements [core.Describer].
func (RecvFuture[A]) Describe(d *core.Description) { d.Add("a datagram") }

// Describe implements [core.Describer].
func (BatchFuture[A]) Describe(d *core.Description) { d.Add("a batch of datagrams") }

// Describe implements [core.Describer].
func (SendFuture[A]) Describe(d *core.Description) { d.Add("room to send a datagram") }
