package netio

import "github.com/rouse-rt/rouse/core"

// A Splice moves bytes between two TCP connections through a pipe, without
// copying them. Package stream uses it for bulk.
//
// Where the system refuses, PollRead and PollWrite give [errors.ErrUnsupported]
// itself. They have then moved nothing, and both connections are as good as before.
type Splice interface {
	// PollRead fills the empty pipe. A count of zero calls for an ordinary read:
	// it cannot tell the end of the stream, or an empty socket, from urgent data.
	PollRead(cx *core.Context) (int, error)
	// PollWrite moves bytes on from the pipe.
	PollWrite(cx *core.Context) (int, error)
	// Drain fills p from the pipe, which has to hold that much.
	Drain(p []byte) error
	// Close drops the pipe and what it holds.
	Close()
}
