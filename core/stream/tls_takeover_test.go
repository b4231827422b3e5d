package stream_test

import (
	"bytes"
	"crypto/tls"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

// A wrongLog changes one line of a key log.
type wrongLog struct {
	to     io.Writer
	label  string
	change func(line []byte) []byte
}

func (w wrongLog) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte(w.label)) {
		line = w.change(bytes.Clone(line))
	}
	return w.to.Write(line)
}

// withWrongLog runs test for each secret, with and without a ticket.
func withWrongLog(t *testing.T, change func([]byte) []byte, test func(t *testing.T, co *core.Co, client, server *tls.Config)) {
	for _, label := range []string{"CLIENT_TRAFFIC_SECRET_0", "SERVER_TRAFFIC_SECRET_0"} {
		for _, tickets := range []bool{false, true} {
			inBubble(t, func(t *testing.T, co *core.Co) {
				client, server := compactConfigs(t)
				client.ClientSessionCache, server.SessionTicketsDisabled = tls.NewLRUClientSessionCache(1), !tickets
				choose := server.GetConfigForClient
				server.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
					chosen, err := choose(hello)
					chosen.KeyLogWriter = wrongLog{chosen.KeyLogWriter, label, change}
					return chosen, err
				}
				test(t, co, client, server)
			})
		}
	}
}

func TestCompactHandshakeFailsOnAWrongSecret(t *testing.T) {
	otherSecret := func(line []byte) []byte {
		copy(line[len(line)-17:], "0123456789abcdef")
		return line
	}
	withWrongLog(t, otherSecret, func(t *testing.T, co *core.Co, client, server *tls.Config) {
		a, b := stream.Pair()
		limiter := stream.NewHandshakeLimiter(1, 1)
		dialed := core.Spawn(co.Context(), stream.TLSClient(a, client))
		assert.ErrorContains(t, core.Do(co, stream.TLSServer(b, server).WithLimiter(limiter)), "not those of the handshake")
		assert.Zero(t, limiter.Stats())
		assert.Empty(t, await(t, co, readAll(await(t, co, dialed))), "neither a probe nor an alert is sent")
	})
}

func TestCompactStaysOnCryptoTLSWithoutASecret(t *testing.T) {
	withWrongLog(t, func([]byte) []byte { return nil }, func(t *testing.T, co *core.Co, client, server *tls.Config) {
		_, s := greet(t, co, client, server)
		assert.False(t, s.IsCompact())
	})
}

func TestCompactSendsNoProbe(t *testing.T) {
	withWrongLog(t, bytes.Clone, func(t *testing.T, co *core.Co, client, server *tls.Config) {
		c, s := greet(t, co, client, server)
		assert.True(t, s.IsCompact())
		must(t, s.Close())
		assert.Empty(t, await(t, co, readAll(c)))
	})
}
