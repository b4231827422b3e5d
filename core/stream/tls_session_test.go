package stream_test

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/stream"
)

type countingCache struct{ puts int }

func (*countingCache) Get(string) (*tls.ClientSessionState, bool) { return nil, false }
func (c *countingCache) Put(string, *tls.ClientSessionState)      { c.puts++ }

func TestSessionIsStoredByTheHandshakeOrInTLS13ByARead(t *testing.T) {
	for version, byHandshake := range map[uint16]int{tls.VersionTLS12: 1, tls.VersionTLS13: 0} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			cache := new(countingCache)
			client, server := configs(t)
			client.MaxVersion, client.ClientSessionCache = version, cache
			a, b := stream.Pair()
			c, s := shakeHands(t, co, a, b, client, server)
			must(t, s.Close())
			settle(co)
			assert.Equal(t, byHandshake, cache.puts)
			await(t, co, readAll(c))
			assert.Equal(t, 1, cache.puts)
			must(t, c.Close())
		})
	}
}
