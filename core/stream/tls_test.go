package stream_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

// configs trust each other, in virtual time too. Under TestAgainOnCompactTLS the server's is compact.
func configs(t testing.TB) (client, server *tls.Config) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{"rouse.test"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	leaf, err := x509.ParseCertificate(der)
	must(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(leaf)
	certs := []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}
	server = &tls.Config{Certificates: certs, ClientCAs: pool}
	if strings.HasPrefix(t.Name(), "TestAgainOnCompactTLS/") {
		server = stream.Compact(server)
	}
	return &tls.Config{ServerName: "rouse.test", RootCAs: pool, Certificates: certs}, server
}

func shakeHands(t testing.TB, co *core.Co, a, b stream.Conn, client, server *tls.Config) (c, s *stream.TLSConn) {
	accepted := core.Spawn(co.Context(), stream.TLSServer(b, server))
	return await(t, co, stream.TLSClient(a, client)), await(t, co, accepted)
}

func securePair(t testing.TB, co *core.Co) (c, s *stream.TLSConn) {
	a, b := stream.Pair()
	client, server := configs(t)
	return shakeHands(t, co, a, b, client, server)
}

// A trickle reads a byte at a time.
type trickle struct{ stream.Conn }

func (c trickle) PollRead(cx *core.Context, p []byte) (int, error) { return c.Conn.PollRead(cx, p[:1]) }

func TestTLSFollowsTheConfigHoweverBytesArrive(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			client, server := configs(t)
			client.MaxVersion, client.ClientSessionCache = version, tls.NewLRUClientSessionCache(1)
			client.NextProtos, server.NextProtos = []string{"one", "two"}, []string{"two"}
			server.ClientAuth = tls.RequireAndVerifyClientCert
			for _, resumed := range []bool{false, true} {
				a, b := stream.Pair()
				c, s := shakeHands(t, co, trickle{a}, trickle{b}, client, server)
				state := s.ConnectionState()
				assert.Equal(t, version, state.Version)
				assert.Equal(t, "rouse.test", state.ServerName)
				assert.Equal(t, "two", state.NegotiatedProtocol)
				assert.Len(t, state.PeerCertificates, 1)
				assert.Equal(t, resumed, state.DidResume)

				p := noise(3000)
				out := stream.New(s)
				await(t, co, out.WriteAll(p))
				must(t, out.Close())
				assert.Equal(t, p, await(t, co, readAll(c)))
				must(t, c.Close())
			}
		})
	}
}

func TestTLSReadsGoOnWhileAWriteWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		c, s := securePair(t, co)
		checkDuplex(t, co, stream.New(s), stream.New(c))
	})
}

func TestTLSRecordIsReadInSmallParts(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		c, s := securePair(t, co)
		await(t, co, stream.New(c).WriteAll([]byte("abcd")))
		for _, want := range []string{"ab", "cd"} {
			p := make([]byte, 2)
			await(t, co, core.PollFunc[int](func(cx *core.Context) (int, error) { return s.PollRead(cx, p) }))
			assert.Equal(t, want, string(p))
		}
	})
}

func TestTLSShutdownLeavesReadingOpen(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		c, s := securePair(t, co)
		client, server := stream.New(c), stream.New(s)
		await(t, co, client.WriteAll([]byte("request")))
		await(t, co, client.Shutdown())
		assert.Equal(t, "request", string(await(t, co, readAll(server))))
		reply, got := noise(1<<20), core.Spawn(co.Context(), readAll(client))
		await(t, co, server.WriteAll(reply))
		must(t, server.Close())
		assert.True(t, bytes.Equal(reply, await(t, co, got)))
	})
}

func TestTLSEndWithoutCloseNotify(t *testing.T) {
	for rest, want := range map[string]error{
		"": io.EOF, "\x17\x03": io.ErrUnexpectedEOF, "\x17\x03\x03\x00\x20abc": io.ErrUnexpectedEOF,
	} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			a, b := stream.Pair()
			client, server := configs(t)
			_, s := shakeHands(t, co, a, b, client, server)
			raw := stream.New(a)
			await(t, co, raw.WriteAll([]byte(rest)))
			await(t, co, raw.Shutdown())
			assert.Equal(t, want, core.Do(co, stream.New(s).ReadAvailable()))
		})
	}
}

func TestStalledHandshakesTimeOutAndKeepNobodyOut(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		_, server := configs(t)
		goroutines, start := runtime.NumGoroutine(), time.Now()
		var stalled []*core.JoinHandle[*stream.TLSConn]
		var peers []*stream.Stream
		for i := range 2000 {
			a, b := stream.Pair()
			peers = append(peers, stream.New(a))
			if i%2 == 0 {
				await(t, co, peers[i].WriteAll([]byte("\x16\x03\x01\x02\x00\x01")))
			}
			stalled = append(stalled, core.Spawn(co.Context(), stream.TLSServer(b, server)))
		}
		c, s := securePair(t, co)
		assert.Zero(t, time.Since(start))

		for i, h := range stalled {
			assert.ErrorIs(t, core.Do(co, h), os.ErrDeadlineExceeded)
			assert.Equal(t, io.EOF, core.Do(co, peers[i].ReadAvailable()))
		}
		assert.InDelta(t, stream.DefaultHandshakeTimeout.Seconds(), time.Since(start).Seconds(), 0.01)
		settle(co)
		assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines+2, "a finished handshake holds no goroutine")
		must(t, errors.Join(c.Close(), s.Close()))
	})
}

func TestSlowCallbackBlocksNoTaskAndSeesTheCancellation(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		a, b := stream.Pair()
		client, _ := configs(t)
		server := &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			<-hello.Context().Done()
			return nil, hello.Context().Err()
		}}
		dialed := core.Spawn(co.Context(), stream.TLSClient(a, client))
		err := core.Do(co, stream.TLSServer(b, server).WithTimeout(time.Second))
		assert.EqualError(t, err, "stream: no TLS handshake within 1s")
		assert.ErrorIs(t, core.Do(co, dialed), io.EOF)
	})
}

func TestFailedHandshakesNameTheCause(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		both := func(client, server *tls.Config) (clientErr, serverErr error) {
			a, b := stream.Pair()
			accepted := core.Spawn(co.Context(), stream.TLSServer(b, server))
			return core.Do(co, stream.TLSClient(a, client)), core.Do(co, accepted)
		}
		client, server := configs(t)
		stranger, _ := configs(t)
		clientErr, serverErr := both(stranger, server)
		assert.ErrorAs(t, clientErr, new(*tls.CertificateVerificationError))
		assert.ErrorContains(t, serverErr, "bad certificate", "the alert arrives")

		_, serverErr = both(client, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { panic("boom") }})
		assert.ErrorAs(t, serverErr, new(*core.PanicError))

		clientErr, serverErr = both(&tls.Config{Renegotiation: tls.RenegotiateOnceAsClient}, nil)
		assert.ErrorIs(t, clientErr, errors.ErrUnsupported)
		assert.ErrorContains(t, serverErr, "nil")

		a, b := stream.Pair()
		await(t, co, stream.New(a).WriteAll([]byte("GET / HTTP/1.1\r\n")))
		assert.ErrorAs(t, core.Do(co, future.Timeout(time.Millisecond, stream.TLSServer(b, server))), new(tls.RecordHeaderError))
	})
}

func TestTLSClosesOnTheExecutorThatItMovedTo(t *testing.T) {
	var c, s *stream.TLSConn
	first := core.NewExecutor() // stays open, and never runs again
	defer first.Close()
	_, err := core.BlockOn(first, core.AsyncVoid(func(co *core.Co) error { c, s = securePair(t, co); return nil }))
	must(t, err)
	inTask(t, func(co *core.Co) {
		_, err := s.PollRead(co.Context(), make([]byte, 1))
		assert.Equal(t, core.ErrPending, err)
		must(t, s.Close())
		assert.Empty(t, await(t, co, future.Timeout(20*time.Second, readAll(c))))
	})
}

func TestHandshakeTimeoutOfZeroIsNone(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		a, b := stream.Pair()
		client, server := configs(t)
		accepted := core.Spawn(co.Context(), stream.TLSServer(b, server).WithTimeout(0))
		await(t, co, core.Sleep(time.Minute))
		await(t, co, future.Join(stream.TLSClient(a, client), accepted))
	})
}
