// Package load is the load generator: one epoll loop that sends requests and
// compares every byte of the replies. It does not use rouse.
package load

import "time"

// A Protocol is what the generator speaks. Its value is the servers' -mode.
type Protocol string

// The protocols, and what counts as one request in each.
const (
	Echo    Protocol = "echo"    // a message and its echo
	UDP     Protocol = "udp"     // a datagram and its echo
	TLS     Protocol = "tls"     // a message and its echo, over TLS
	Proxy   Protocol = "proxy"   // a message one way; the generator is at both ends
	KV      Protocol = "kv"      // a SET or a GET, in a pipeline of Depth
	KVTLS   Protocol = "kv-tls"  // the same, over TLS
	Publish Protocol = "publish" // a message that reaches one subscriber

	WSEcho     Protocol = "ws-echo"     // a WebSocket message and its echo; with Churn, an upgrade and a close
	Gateway    Protocol = "gateway"     // a message, posted over HTTP, that reaches one WebSocket
	GatewayTLS Protocol = "gateway-tls" // the same, over TLS
)

// Secure reports whether p runs over TLS.
func (p Protocol) Secure() bool { return p == TLS || p == KVTLS || p == GatewayTLS }

// Gateway reports whether p's connections are a gateway's subscribers.
func (p Protocol) Gateway() bool { return p == Gateway || p == GatewayTLS }

// Depth is the number of commands in a pipeline.
const Depth = 16

// A Job describes the connections of a generator.
type Job struct {
	Protocol Protocol
	Addr     string // IPv4
	Conns    int
	Size     int    // of a message or value
	Churn    bool   // a new connection for each request
	Cert     string // the file of the server's TLS certificate
	Shape
}

// A Shape is the part of a job that only a gateway has.
type Shape struct {
	Subs     int // topics of each subscriber; one of them is common to all
	Topics   int // other topics, which the subscribers share evenly
	InFlight int // messages that are published at once, up to 64
}

// A Round is one spell of load.
type Round struct {
	Duration time.Duration // how long requests are started; all are then awaited
	Rate     float64       // requests a second; 0 sends each when the last is answered
	LeadIn   time.Duration // the first part of Duration, left out of the percentiles
}

// A Result is what a round did.
type Result struct {
	Requests       int
	Elapsed        time.Duration
	Idle           time.Duration // the part of Elapsed that the generator spent waiting
	P50, P99, P999 time.Duration // from the intended send time; only at a fixed rate
}
