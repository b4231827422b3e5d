package websocket

import (
	"cmp"
	"crypto/tls"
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
	// UnfinishedLimit bounds the bytes of messages that have begun to arrive: 256 MB by
	// default, over all of the process's connections that have the same limit. They take
	// up to twice that in memory. Past it, the slowest are closed with [TryAgainLater].
	UnfinishedLimit int
	// PingInterval is how often the peer is pinged: every 30 seconds by default, and
	// never if it is negative. A peer that for two intervals has neither sent a byte
	// nor taken more of a backlog is dropped.
	PingInterval time.Duration
	// Subprotocols are those that are spoken, the preferred one first.
	Subprotocols []string
	// Compress offers or accepts permessage-deflate, without context takeover.
	Compress bool

	// CheckOrigin reports whether a server accepts a request. By default it accepts
	// one whose Origin header is missing, or names the request's own host; over TLS,
	// that must not be an http origin.
	CheckOrigin func(r *http.Request) bool

	// Header is added to a client's request.
	Header http.Header
	// TLS is a client's configuration for wss. It may be nil.
	TLS *tls.Config
}

var defaults Config

const maxMessageLimit = 256 << 20

func (c *Config) limit() int { return min(cmp.Or(max(c.MessageLimit, 0), 1<<20), maxMessageLimit) }

func (c *Config) unfinishedLimit() int { return cmp.Or(max(c.UnfinishedLimit, 0), 256<<20) }

// pingInterval is zero for never.
func (c *Config) pingInterval() time.Duration {
	if c.PingInterval < 0 {
		return 0
	}
	return max(cmp.Or(c.PingInterval, 30*time.Second), time.Millisecond)
}

// speaking returns a copy of c with other subprotocols.
func (c *Config) speaking(subprotocols []string) *Config {
	other := *c
	other.Subprotocols = subprotocols
	return &other
}
