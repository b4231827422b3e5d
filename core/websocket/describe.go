package websocket

import "github.com/rouse-rt/rouse/core"

// These methods say what each future waits for, in a task dump.

// Describe implements [core.Describer].
func (ReadFuture) Describe(d *core.Description) { d.Add("the read of a WebSocket message") }

// Describe implements [core.Describer].
func (WriteFuture) Describe(d *core.Description) { d.Add("the write of a WebSocket message") }

func (s *session) Describe(d *core.Description) { core.Describe(d, s.handler) }

func (*greeting) Describe(d *core.Description) { d.Add("the write of a WebSocket handshake") }

func (*heartbeat) Describe(d *core.Description) { d.Add("its turn to ping a WebSocket peer") }

func (*clientHeartbeat) Describe(d *core.Description) { (*heartbeat)(nil).Describe(d) }

func (*lateGoodbye) Describe(d *core.Description) {
	d.Add("a WebSocket handler to be between messages")
}

func (*closer) Describe(d *core.Description) { d.Add("the answer to a WebSocket close frame") }
