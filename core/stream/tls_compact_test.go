package stream_test

import (
	"bytes"
	"crypto/ecdh"
	"crypto/fips140"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/output"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

func compactConfigs(t testing.TB) (client, server *tls.Config) {
	client, server = configs(t)
	return client, stream.Compact(server)
}

// greet connects, and sends a line each way. That also gives the client its ticket.
func greet(t testing.TB, co *core.Co, client, server *tls.Config) (c, s *stream.TLSConn) {
	a, b := stream.Pair()
	c, s = shakeHands(t, co, a, b, client, server)
	exchange(t, co, c, s)
	return c, s
}

func exchange(t testing.TB, co *core.Co, a, b stream.Conn) {
	for _, way := range [][2]stream.Conn{{a, b}, {b, a}} {
		await(t, co, stream.New(way[0]).WriteAll([]byte("hi\n")))
		assert.Equal(t, "hi", string(await(t, co, stream.New(way[1]).ReadLine())))
	}
}

func TestCompactStateIsThatOfCryptoTLS(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, server := compactConfigs(t)
		var want tls.ConnectionState
		server = server.Clone()
		server.VerifyConnection = func(state tls.ConnectionState) error { want = state; return nil }
		server.ClientAuth, server.CurvePreferences = tls.RequireAndVerifyClientCert, []tls.CurveID{tls.CurveP256}
		client.NextProtos, server.NextProtos = []string{"h2"}, []string{"h2"}
		client.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		for _, resumed := range []bool{false, true} {
			_, s := greet(t, co, client, server)
			require.True(t, s.IsCompact())
			got := s.ConnectionState()
			assert.Equal(t, resumed, got.DidResume)
			assert.True(t, got.HelloRetryRequest)
			want.HandshakeComplete = true
			for field, value := range reflect.ValueOf(want).Fields() {
				if field.IsExported() {
					assert.Equal(t, value.Interface(), reflect.ValueOf(got).FieldByIndex(field.Index).Interface(), field.Name)
				}
			}
			_, err := got.ExportKeyingMaterial("label", nil, 16)
			assert.Error(t, err)
		}
	})
}

func TestCompactKeepsTheUsersCallbacksAndTicketKeys(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, chosen := configs(t)
		var clientLog, serverLog strings.Builder
		client.KeyLogWriter, chosen.KeyLogWriter = &clientLog, &serverLog
		client.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		var refusal error
		server := stream.Compact(&tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return chosen, refusal }})
		resumes := func() bool {
			_, s := greet(t, co, client, server)
			assert.True(t, s.IsCompact())
			return s.ConnectionState().DidResume
		}
		assert.Equal(t, []bool{false, true}, []bool{resumes(), resumes()})
		server.SetSessionTicketKeys([][32]byte{{1}})
		assert.Equal(t, []bool{false, true}, []bool{resumes(), resumes()})
		chosen.SessionTicketsDisabled = true
		assert.False(t, resumes())
		assert.Equal(t, clientLog.String(), serverLog.String())
		assert.Same(t, &serverLog, chosen.KeyLogWriter)

		refusal = errors.New("no such name")
		a, b := stream.Pair()
		dialed := core.Spawn(co.Context(), stream.TLSClient(a, client))
		assert.Equal(t, refusal, core.Do(co, stream.TLSServer(b, server)))
		assert.Error(t, core.Do(co, dialed))
	})
}

func TestOnlyCompactTLS13LeavesCryptoTLS(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, plain := configs(t)
		old := client.Clone()
		old.MaxVersion = tls.VersionTLS12
		compact, limiter := stream.Compact(plain), stream.NewHandshakeLimiter(1, 1)
		for i, pair := range [][2]*tls.Config{{client, compact}, {client, stream.Compact(compact)}, {client, plain}, {old, compact}} {
			a, b := stream.Pair()
			dialed := core.Spawn(co.Context(), stream.TLSClient(a, pair[0]))
			s := await(t, co, stream.TLSServer(b, pair[1]).WithLimiter(limiter))
			assert.Equal(t, i < 2, s.IsCompact())
			exchange(t, co, await(t, co, dialed), s)
		}
		assert.Equal(t, stream.HandshakeStats{Compact: 2, Stock: 2}, limiter.Stats())
	})
}

func TestCompactConfigSuitsCryptoTLS(t *testing.T) {
	client, server := compactConfigs(t)
	a, b := net.Pipe()
	defer a.Close()
	go func() {
		s := tls.Server(b, server)
		_, _ = s.Write([]byte("hi")) // the client checks it
		_ = s.Close()
	}()
	got, err := io.ReadAll(tls.Client(a, client))
	must(t, err)
	assert.Equal(t, "hi", string(got))
}

// A tap keeps what is written, and can make that fail.
type tap struct {
	stream.Conn
	written []byte
	err     error
}

func (c *tap) PollWrite(cx *core.Context, p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.Conn.PollWrite(cx, p)
	c.written = append(c.written, p[:n]...)
	return n, err
}

func TestCompactWriteInPartsIsOneRecord(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		a, b := stream.Pair()
		client, server := compactConfigs(t)
		below := &tap{Conn: b}
		c, s := shakeHands(t, co, a, below, client, server)
		below.written = nil
		must(t, s.BeginWrite(co.Context(), netio.Wait))
		for _, part := range []string{"head", "", "body"} {
			_, err := s.PollWrite(co.Context(), []byte(part))
			must(t, err)
		}
		must(t, s.EndWrite(co.Context()))
		assert.Len(t, below.written, len("headbody")+22)
		assert.Equal(t, "headbody", string(await(t, co, stream.New(c).ReadAvailable())))
	})
}

func TestTLSWriteTakesPartsOfAnySize(t *testing.T) {
	const record = 16 << 10
	sizes := []int{1, record / 2, record - 1, record, record + 1}
	inBubble(t, func(t *testing.T, co *core.Co) {
		c, s := securePair(t, co)
		in, p := stream.New(c), noise(4*record)
		for _, first := range sizes {
			for _, second := range sizes {
				want := p[:first+second+10]
				must(t, s.BeginWrite(co.Context(), netio.Wait))
				for _, part := range [][]byte{want[:first], want[first : first+second], want[first+second:]} {
					must(t, output.Write(co.Context(), s, part), "after %d and %d bytes", first, second)
				}
				must(t, s.EndWrite(co.Context()))
				assert.True(t, bytes.Equal(want, await(t, co, in.ReadExactly(len(want)))))
			}
		}
	})
}

func TestTLSWriteThatFailsIsTheLast(t *testing.T) {
	for _, size := range []int{10, 3000, 50_000} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			a, b := stream.Pair()
			client, server := configs(t)
			below := &tap{Conn: b}
			_, s := shakeHands(t, co, a, below, client, server)
			below.written, below.err = nil, &net.OpError{Op: "write", Err: errors.New("broken")}
			_, err := s.PollWrite(co.Context(), noise(size))
			assert.ErrorIs(t, err, below.err)
			below.err = nil
			_, err = s.PollWrite(co.Context(), noise(size))
			assert.Error(t, err)
			assert.Empty(t, below.written)
		})
	}
}

func TestBadRecordIsFatal(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		a, b := stream.Pair()
		client, server := configs(t)
		below := &tap{Conn: a}
		c, s := shakeHands(t, co, below, b, client, server)
		below.written = nil
		must(t, stream.New(c).TryWrite(co.Context(), noise(3000)))
		await(t, co, stream.New(a).WriteAll(below.written)) // the same record again

		out := stream.New(s)
		await(t, co, out.WriteAll([]byte("before")))
		got, err := core.Await(co, readAll(out))
		assert.Equal(t, noise(3000), got)
		assert.EqualError(t, err, "local error: tls: bad record MAC")
		assert.EqualError(t, core.Do(co, readAll(s)), err.Error())
		assert.Error(t, out.TryWrite(co.Context(), noise(1)), "a write that would join a batch")
		assert.Error(t, out.TryWrite(co.Context(), noise(3000)))
		got, err = core.Await(co, readAll(c))
		assert.Equal(t, "before", string(got))
		assert.EqualError(t, err, "remote error: tls: bad record MAC")
	})
}

func TestCompactWritesFailAfterThePeersAlert(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		a, b := stream.Pair()
		client, server := compactConfigs(t)
		c, s := shakeHands(t, co, a, b, client, server)
		await(t, co, stream.New(b).WriteAll([]byte("\x17\x03\x03\x00\x01x")))
		assert.Error(t, core.Do(co, readAll(c)))
		assert.EqualError(t, core.Do(co, readAll(s)), "remote error: tls: bad record MAC")
		assert.Error(t, stream.New(s).TryWrite(co.Context(), noise(1)))
	})
}

func TestCompactReadsWhatCameWithTheClientsFinished(t *testing.T) {
	for _, auth := range []tls.ClientAuthType{tls.NoClientCert, tls.RequireAndVerifyClientCert} {
		inBubble(t, func(t *testing.T, co *core.Co) {
			a, b := stream.Pair()
			client, server := compactConfigs(t)
			client.ClientSessionCache, server.ClientAuth = tls.NewLRUClientSessionCache(1), auth
			dialed := spawn(co, func(co *core.Co) error {
				c := stream.New(await(t, co, stream.TLSClient(a, client)))
				await(t, co, c.WriteAll([]byte("early")))
				await(t, co, c.Shutdown())
				assert.Equal(t, "late", string(await(t, co, readAll(c))))
				return nil
			})
			s := await(t, co, stream.TLSServer(b, server))
			assert.True(t, s.IsCompact())
			assert.Equal(t, "early", string(await(t, co, readAll(s))))
			await(t, co, stream.New(s).WriteAll([]byte("late")))
			must(t, s.Close())
			await(t, co, dialed)
		})
	}
}

func TestCompactWithEncryptedClientHello(t *testing.T) {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	must(t, err)
	sized := func(s string) string { return string(binary.BigEndian.AppendUint16(nil, uint16(len(s)))) + s }
	// An ECHConfig for X25519, HKDF-SHA256 and AES-128-GCM.
	ech := "\xfe\x0d" + sized("\x01\x00\x20"+sized(string(key.PublicKey().Bytes()))+sized("\x00\x01\x00\x01")+"\x20\x0aouter.test"+sized(""))
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, server := compactConfigs(t)
		client.EncryptedClientHelloConfigList = []byte(sized(ech))
		server.EncryptedClientHelloKeys = []tls.EncryptedClientHelloKey{{Config: []byte(ech), PrivateKey: key.Bytes()}}
		for _, curve := range []tls.CurveID{tls.X25519MLKEM768, tls.CurveP256} {
			server.CurvePreferences = []tls.CurveID{curve}
			_, s := greet(t, co, client, server)
			state := s.ConnectionState()
			assert.True(t, s.IsCompact())
			assert.True(t, state.ECHAccepted)
			assert.Equal(t, curve == tls.CurveP256, state.HelloRetryRequest)
			assert.Equal(t, "rouse.test", state.ServerName)
		}
	})
}

func TestCompactGoesOnAfterItsKeysExpire(t *testing.T) {
	inBubble(t, func(t *testing.T, co *core.Co) {
		client, server := compactConfigs(t)
		c, s := greet(t, co, client, server)
		p := noise(40_000)
		for pause := range 12 { // some end at the moment of a sweep
			await(t, co, stream.New(c).WriteAll(p))
			in := stream.New(s)
			first := await(t, co, in.ReadExactly(100))
			await(t, co, core.Sleep(time.Duration(pause)*time.Second/2))
			assert.True(t, bytes.Equal(p, append(first, await(t, co, in.ReadExactly(len(p)-100))...)))
			exchange(t, co, c, s)
		}
	})
}

func TestCompactStaysOutOfFIPSMode(t *testing.T) {
	if !fips140.Enabled() {
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "GODEBUG=fips140=on")
		out, err := cmd.CombinedOutput()
		must(t, err, string(out))
		assert.Contains(t, string(out), "--- PASS")
		return
	}
	inTask(t, func(co *core.Co) {
		client, server := compactConfigs(t)
		_, s := greet(t, co, client, server)
		assert.Equal(t, uint16(tls.VersionTLS13), s.ConnectionState().Version)
		assert.False(t, s.IsCompact())
	})
}
