package websocket

import (
	"crypto/sha1"
	"encoding/base64"
	"math"
	"net/http"
	"slices"
	"strings"
)

// This file has what both sides of the opening handshake need (RFC 6455, section 4).

const (
	version = "13"
	keySize = 16

	protocolHeader = "Sec-Websocket-Protocol"
)

// acceptKey is the server's proof that it has read the client's key.
func acceptKey(key string) string {
	sum := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// canonical returns a copy of h that Get and Set work on, however its keys were typed.
func canonical(h http.Header) http.Header {
	fixed := make(http.Header, len(h))
	for key, values := range h {
		key = http.CanonicalHeaderKey(key)
		fixed[key] = append(fixed[key], values...)
	}
	return fixed
}

// tokens returns the items of a header that is a list, over all its lines.
func tokens(h http.Header, name string) (all []string) {
	for _, line := range h.Values(name) {
		for token := range strings.SplitSeq(line, ",") {
			if token = strings.TrimSpace(token); token != "" {
				all = append(all, token)
			}
		}
	}
	return all
}

func upgrades(h http.Header) bool {
	has := func(name, token string) bool {
		return slices.ContainsFunc(tokens(h, name), func(t string) bool { return strings.EqualFold(t, token) })
	}
	return has("Connection", "upgrade") && has("Upgrade", "websocket")
}

// choose returns 1 + the index of our first subprotocol that h lists, or 0.
func (c *Config) choose(h http.Header) uint8 {
	listed := tokens(h, protocolHeader)
	ours := c.Subprotocols[:min(len(c.Subprotocols), math.MaxUint8)]
	return uint8(1 + slices.IndexFunc(ours, func(p string) bool { return slices.Contains(listed, p) }))
}
