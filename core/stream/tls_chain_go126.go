//go:build !go1.27

package stream

import "crypto/tls"

// A localChain is empty: ConnectionState has LocalCertificate from Go 1.27 on.
type localChain struct{}

func localChainOf(*tls.ConnectionState) localChain { return localChain{} }

func (localChain) restore(*tls.ConnectionState) {}
