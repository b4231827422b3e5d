//go:build go1.27

package stream

import (
	"bytes"
	"crypto/tls"
	"hash/maphash"
	"runtime"
	"slices"
	"sync"
	"weak"
)

// A localChain is ConnectionState.LocalCertificate in a form that can be compared.
// Equal chains are stored once, also if a callback makes one for each handshake.
type localChain struct{ certificates *[][]byte }

// chains has an entry for as long as a connection has that chain.
var chains = struct {
	sync.Mutex
	byHash map[uint64]weak.Pointer[[][]byte]
}{byHash: map[uint64]weak.Pointer[[][]byte]{}}

var chainSeed = maphash.MakeSeed()

func localChainOf(state *tls.ConnectionState) localChain {
	chain := state.LocalCertificate
	if len(chain) == 0 {
		return localChain{}
	}
	var hash uint64
	for _, der := range chain {
		hash = 31*hash + maphash.Bytes(chainSeed, der)
	}
	chains.Lock()
	defer chains.Unlock()
	if known := chains.byHash[hash].Value(); known != nil && slices.EqualFunc(*known, chain, bytes.Equal) {
		return localChain{known}
	}
	own := make([][]byte, len(chain)) // a copy, since it may come to serve other configs
	for i, der := range chain {
		own[i] = bytes.Clone(der)
	}
	chains.byHash[hash] = weak.Make(&own)
	runtime.AddCleanup(&own, forgetChain, hash)
	return localChain{&own}
}

func forgetChain(hash uint64) {
	chains.Lock()
	defer chains.Unlock()
	if chains.byHash[hash].Value() == nil { // or a later chain has the entry
		delete(chains.byHash, hash)
	}
}

func (c localChain) restore(state *tls.ConnectionState) {
	if c.certificates != nil {
		state.LocalCertificate = *c.certificates
	}
}
