package tlsrecord

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A sender makes records for TLS_AES_128_GCM_SHA256, bad ones too, with none of the package's code.
type sender struct {
	secret []byte
	seq    uint64
}

func (s *sender) derive(label string, n int) []byte {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write(fmt.Appendf(nil, "\x00%c%ctls13 %s\x00\x01", n, 6+len(label), label))
	return mac.Sum(nil)[:n]
}

func (s *sender) update() { *s = sender{secret: s.derive("traffic upd", 32)} }

// record seals a TLSInnerPlaintext.
func (s *sender) record(inner string) []byte {
	nonce := s.derive("iv", 12)
	binary.BigEndian.PutUint64(nonce[4:], binary.BigEndian.Uint64(nonce[4:])^s.seq)
	s.seq++
	header := binary.BigEndian.AppendUint16([]byte{23, 3, 3}, uint16(len(inner)+16))
	return must(cipher.NewGCM(must(aes.NewCipher(s.derive("key", 16))))).Seal(bytes.Clone(header), nonce, []byte(inner), header)
}

// started returns a Conn, and what makes the records of each side.
func started(t testing.TB) (c *Conn, client, server *sender) {
	c, client, server = new(Conn), &sender{secret: bytes.Repeat([]byte{1}, 32)}, &sender{secret: bytes.Repeat([]byte{2}, 32)}
	require.NoError(t, c.Start(tls.TLS_AES_128_GCM_SHA256, client.secret, server.secret, nil))
	return c, client, server
}

// openAll gives c the input in pieces, and reports its end as crypto/tls does.
func openAll(c *Conn, input []byte, piece func() int) (all []byte, err error) {
	var buffered []byte
	for {
		data, size, err := c.Open(buffered)
		all, buffered = append(all, data...), buffered[size:]
		switch {
		case err != nil:
			return all, err
		case size > 0:
		case len(input) > 0:
			n := min(piece(), len(input))
			buffered, input = append(buffered, input[:n]...), input[n:]
		case len(buffered) > 0:
			return all, io.ErrUnexpectedEOF
		default:
			return all, io.EOF
		}
	}
}

func atOnce() int { return 1 << 30 }

// A link is one end of a connection in memory. Closing its input ends the stream.
type link struct {
	net.Conn // nil
	in, out  chan []byte
	unread   []byte
	sent     []byte
}

func (l *link) Read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		var open bool
		if l.unread, open = <-l.in; !open {
			return 0, io.EOF
		}
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

func (l *link) Write(p []byte) (int, error) {
	l.sent = append(l.sent, p...)
	l.out <- bytes.Clone(p)
	return len(p), nil
}

// A session is a finished handshake of crypto/tls, and a Conn that has taken over its server's state.
type session struct {
	client, server *tls.Conn
	up, down       chan []byte
	sender         *sender // the client's records
	ours           *Conn
}

// newSession gives the server a ticket of about that many bytes to send, or none.
func newSession(t *testing.T, ticket int) *session {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	var log strings.Builder
	s := &session{up: make(chan []byte, 100), down: make(chan []byte, 100), ours: new(Conn)}
	serverLink := &link{in: s.up, out: s.down}
	s.server = tls.Server(serverLink, &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		KeyLogWriter: &log, SessionTicketsDisabled: ticket == 0,
		WrapSession: func(tls.ConnectionState, *tls.SessionState) ([]byte, error) { return make([]byte, ticket), nil },
	})
	s.client = tls.Client(&link{in: s.down, out: s.up}, &tls.Config{
		InsecureSkipVerify: true, ServerName: "rouse.test", ClientSessionCache: tls.NewLRUClientSessionCache(1),
		CurvePreferences: []tls.CurveID{tls.X25519},
	})
	dialed := make(chan error)
	go func() { dialed <- s.client.Handshake() }()
	require.NoError(t, s.server.Handshake())
	require.NoError(t, <-dialed)

	secrets := map[string][]byte{}
	for line := range strings.Lines(log.String()) {
		var label, random string
		var secret []byte
		must(fmt.Sscanf(line, "%s %s %x", &label, &random, &secret))
		secrets[label] = secret
	}
	s.sender = &sender{secret: secrets["CLIENT_TRAFFIC_SECRET_0"]}
	suite := s.server.ConnectionState().CipherSuite
	if suite != tls.TLS_AES_128_GCM_SHA256 {
		t.Skip("without AES in hardware, crypto/tls cannot be made to choose AES-GCM")
	}
	require.NoError(t, s.ours.Start(suite, s.sender.secret, secrets["SERVER_TRAFFIC_SECRET_0"], serverLink.sent))
	return s
}
