package stream

import (
	"bytes"
	"cmp"
	"crypto/fips140"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"io"
	"sync"
	"unique"
)

// Compact returns a clone of a server's config with which [TLSServer] keeps an idle
// connection in a few hundred bytes, where crypto/tls keeps kilobytes.
//
// crypto/tls still does the whole handshake. Then, for TLS 1.3 with AES-GCM outside
// FIPS mode, rouse's own record layer takes over, which has had no outside audit.
// Other connections stay on crypto/tls; see [TLSConn.IsCompact]. Before it takes over
// it tests its keys against those of crypto/tls, and the handshake fails if they differ.
//
// The result may be cloned, changed before use, and given to crypto/tls itself. The
// choice is kept in its GetConfigForClient, so set your own before this call.
func Compact(config *tls.Config) *tls.Config {
	if config == nil {
		return nil // TLSServer reports it
	}
	config = config.Clone()
	choose, expiry := config.GetConfigForClient, new(keyExpiry)
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (chosen *tls.Config, err error) {
		if choose != nil {
			chosen, err = choose(hello)
		}
		w, ours := hello.Conn.(*wire)
		if err != nil || !ours || w.handshake == nil || fips140.Enabled() {
			return chosen, err
		}
		// The handshake's config may be a changed clone of this one. Automatic ticket
		// keys stay with it, whatever is returned here.
		chosen = cmp.Or(chosen, w.handshake.config).Clone()
		w.handshake.takeover = &takeover{expiry: expiry, keyLog: chosen.KeyLogWriter}
		chosen.KeyLogWriter = w.handshake.takeover
		return chosen, nil
	}
	return config
}

// IsCompact reports whether the record layer of [Compact] has taken over from crypto/tls.
func (c *TLSConn) IsCompact() bool {
	_, compact := c.records.(*compactTLS)
	return compact
}

// A takeover collects what the compact record layer needs from one handshake.
type takeover struct {
	expiry         *keyExpiry
	keyLog         io.Writer // the user's
	client, server []byte    // the traffic secrets
	sent           []byte
}

// Write takes a line of the key log: a label, the client's random and a secret. A
// secret that is garbled or comes twice has the wrong length, and is refused later.
func (t *takeover) Write(line []byte) (int, error) {
	if fields := bytes.Fields(line); len(fields) == 3 {
		switch string(fields[0]) {
		case "CLIENT_TRAFFIC_SECRET_0":
			t.client, _ = hex.AppendDecode(t.client, fields[2])
		case "SERVER_TRAFFIC_SECRET_0":
			t.server, _ = hex.AppendDecode(t.server, fields[2])
		}
	}
	if t.keyLog != nil {
		return t.keyLog.Write(line)
	}
	return len(line), nil
}

// finish returns what the connection goes on with, after a handshake that succeeded.
// Whatever can be refused without touching stock is refused first, and stays on it.
func (t *takeover) finish(stock *stockTLS) (recordLayer, error) {
	defer t.forget()
	state, c := stock.state(), new(compactTLS)
	// The wire hands over no byte past the record with the client's Finished.
	if state.Version != tls.VersionTLS13 || c.records.Start(state.CipherSuite, t.client, t.server, t.sent) != nil {
		return stock, nil
	}
	// The probes use up sequence numbers that the peer never sees, so there is no way back.
	stock.wire.probes = new(bytes.Buffer)
	if err := c.records.Prove(stock.tls, stock.wire.probes); err != nil {
		return nil, fmt.Errorf("stream: compact TLS: %w", err)
	}
	shared := sharedState{
		expiry: t.expiry, local: localChainOf(&state), serverName: state.ServerName, protocol: state.NegotiatedProtocol,
		suite: state.CipherSuite, curve: state.CurveID,
		resumed: state.DidResume, retried: state.HelloRetryRequest, ech: state.ECHAccepted,
	}
	if len(state.PeerCertificates) > 0 {
		shared.peer = &peerState{state.PeerCertificates, state.VerifiedChains, state.SignedCertificateTimestamps, state.OCSPResponse}
	}
	c.shared = unique.Make(shared)
	return c, nil
}

// forget is needed because a connection that stays on crypto/tls keeps t, in its config.
func (t *takeover) forget() {
	clear(t.client)
	clear(t.server)
	*t = takeover{}
}

// sharedState is stored once for all the connections that have it in common.
type sharedState struct {
	expiry                *keyExpiry
	local                 localChain
	peer                  *peerState // nil without a client certificate
	serverName, protocol  string
	suite                 uint16
	curve                 tls.CurveID
	resumed, retried, ech bool
}

type peerState struct {
	certificates []*x509.Certificate
	chains       [][]*x509.Certificate
	timestamps   [][]byte
	ocsp         []byte
}

// blankState has an ExportKeyingMaterial that gives an error, as it does wherever
// renegotiation is allowed. That of the zero ConnectionState would panic.
var blankState = sync.OnceValue(func() tls.ConnectionState {
	return tls.Client(nil, &tls.Config{Renegotiation: tls.RenegotiateOnceAsClient}).ConnectionState()
})

func (c *compactTLS) state() tls.ConnectionState {
	state, s := blankState(), c.shared.Value()
	state.Version, state.HandshakeComplete, state.TLSUnique = tls.VersionTLS13, true, nil
	state.ServerName, state.NegotiatedProtocol = s.serverName, s.protocol
	state.CipherSuite, state.CurveID = s.suite, s.curve
	state.DidResume, state.HelloRetryRequest, state.ECHAccepted = s.resumed, s.retried, s.ech
	s.local.restore(&state)
	if p := s.peer; p != nil {
		state.PeerCertificates, state.VerifiedChains = p.certificates, p.chains
		state.SignedCertificateTimestamps, state.OCSPResponse = p.timestamps, p.ocsp
	}
	return state
}
