package tlsrecord

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A counterpart stands for the handshake's record layer.
type counterpart struct {
	client, server sender
	wire           bytes.Buffer
}

func (c *counterpart) Write(p []byte) (int, error) {
	c.wire.Write(c.server.record(string(p) + "\x17"))
	return len(p), nil
}

func (c *counterpart) Read(p []byte) (int, error) {
	if !bytes.Equal(c.wire.Next(c.wire.Len()), c.client.record(probe+"\x17")) {
		return 0, io.ErrUnexpectedEOF
	}
	return copy(p, probe), nil
}

func TestProofUsesUpNoSequenceNumber(t *testing.T) {
	c, client, server := started(t)
	original := &counterpart{client: *client, server: *server}
	require.NoError(t, c.Prove(original, &original.wire))
	assert.Equal(t, server.record("reply\x17"), must(c.Seal(nil, []byte("reply"))))
	got, _ := openAll(c, client.record("request\x17"), atOnce)
	assert.Equal(t, "request", string(got))
}

func TestProofFailsOnAnyDifference(t *testing.T) {
	for name, change := range map[string]func(*counterpart){
		"client's secret":   func(c *counterpart) { c.client.update() },
		"server's secret":   func(c *counterpart) { c.server.update() },
		"client's sequence": func(c *counterpart) { c.client.seq++ },
		"server's sequence": func(c *counterpart) { c.server.seq++ },
	} {
		t.Run(name, func(t *testing.T) {
			c, client, server := started(t)
			original := &counterpart{client: *client, server: *server}
			change(original)
			assert.Equal(t, errUnproved, c.Prove(original, &original.wire))
			assertClosed(t, c, client.record("x\x17"))
		})
	}
}
