package websocket

import (
	"cmp"
	"crypto/tls"
	"math"
	"net/http"
	"time"
)

// A Config has the settings of a server or a client. The zero value has the
// defaults. It must not change once it has been used.
type Config struct {
	// MessageLimit is the size of the largest message that is read, after
	// decompression: 1 MB by default, and at most 256 MB. A larger one closes the
	// connection with [MessageTooBig].
	MessageLimit int
	// PingInterval is how often the connection looks at its peer: every 30 seconds
	// by default, and never if it is negative. A peer that has neither sent a byte
	// nor taken more of a backlog is pinged, and at the next look dropped.
	PingInterval time.Duration
	// Subprotocols are those that are spoken, the preferred one first.
	Subprotocols []string
	// Compress offers or accepts permessage-deflate, without context takeover.
	Compress bool

	// CheckOrigin reports whether a server accepts a request. By default it accepts
	// one whose Origin header is missing, or names the request's own host.
	CheckOrigin func(r *http.Request) bool

	// Header is added to a client's request.
	Header http.Header
	// TLS is a client's configuration for wss. It may be nil.
	TLS *tls.Config
}

var defaults Config

const maxMessageLimit = 256 << 20

func (c *Config) limit() int { return min(cmp.Or(max(c.MessageLimit, 0), 1<<20), maxMessageLimit) }

func (c *Config) pingInterval() time.Duration {
	if c.PingInterval < 0 {
		return math.MaxInt64
	}
	return cmp.Or(c.PingInterval, 30*time.Second)
}
