//go:build linux

package load

import (
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/benchmarks/internal/rawio"
)

// open runs a generator against a server that answers each read with reply's
// result, and closes the connection if that is nil.
func open(t *testing.T, job Job, reply func([]byte) []byte) (*Generator, error) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ln.Close()) })
	serve := func(c net.Conn) {
		defer c.Close()
		for buf := make([]byte, job.Size); ; {
			n, err := c.Read(buf)
			if err != nil {
				return
			}
			out := reply(buf[:n])
			if _, err := c.Write(out); err != nil || out == nil {
				return
			}
		}
	}
	go func() {
		for c, err := ln.Accept(); err == nil; c, err = ln.Accept() {
			go serve(c)
		}
	}()
	job.Protocol, job.Addr = Echo, ln.Addr().String()
	g, err := Open(job, -1)
	t.Cleanup(func() {
		for _, c := range g.conns {
			rawio.Close(c.fd)
		}
		rawio.Close(g.epoll)
	})
	return g, err
}

func TestBadRepliesAreErrors(t *testing.T) {
	for name, test := range map[string]struct {
		reply func([]byte) []byte
		want  string
	}{
		"last byte wrong": {func(p []byte) []byte { p[len(p)-1]++; return p }, "wrong reply"},
		"a byte too many": {func(p []byte) []byte { return append(p, 0) }, "wrong reply"},
		"closed":          {func([]byte) []byte { return nil }, "closed"},
	} {
		_, err := open(t, Job{Conns: 1, Size: 64}, test.reply)
		require.ErrorContains(t, err, test.want, name)
	}
}

func TestRequestsAreCountedExactly(t *testing.T) {
	for _, churn := range []bool{false, true} {
		var served atomic.Int64
		g, err := open(t, Job{Conns: 5, Size: 64, Churn: churn}, func(p []byte) []byte { served.Add(1); return p })
		require.NoError(t, err)
		require.EqualValues(t, 5, served.Swap(0))
		res, err := g.Run(Round{Duration: 5 * time.Millisecond})
		require.NoError(t, err)
		require.EqualValues(t, res.Requests, served.Load())
	}
}

// One stall delays every request that was due during it, not only the one that met it.
func TestLatencyCountsFromTheIntendedTime(t *testing.T) {
	var served atomic.Int64
	g, err := open(t, Job{Conns: 1, Size: 64}, func(p []byte) []byte {
		if served.Add(1) == 2 {
			time.Sleep(50 * time.Millisecond)
		}
		return p
	})
	require.NoError(t, err)
	res, err := g.Run(Round{Duration: 20 * time.Millisecond, Rate: 1000})
	require.NoError(t, err)
	require.Equal(t, 20, res.Requests)
	require.GreaterOrEqual(t, res.P50, 30*time.Millisecond)
}

func TestSubscribersShareTheTopicsEvenly(t *testing.T) {
	job := Job{Protocol: Gateway, Shape: Shape{Subs: 3, Topics: 5}}
	require.Equal(t, "/ws?topic=all&topic=room-0&topic=room-1", job.target(0))
	require.Equal(t, "/ws?topic=all&topic=room-4&topic=room-0", job.target(2))
}

func TestResponseIsCheckedInAnyPieces(t *testing.T) {
	const published = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n10\n"
	r := response{status: 200, body: "10\n"}
	for i := range len(published) {
		_, complete, err := r.check([]byte{published[i]})
		require.NoError(t, err)
		require.Equal(t, i == len(published)-1, complete)
	}
	_, _, err := (&response{status: 200, body: "11\n"}).check([]byte(published))
	require.ErrorContains(t, err, "wrong reply")

	const upgraded = "HTTP/1.1 101 Switching Protocols\r\nsec-websocket-accept: key\r\n\r\nframe"
	rest, _, err := (&response{status: 101, accept: "key"}).check([]byte(upgraded))
	require.NoError(t, err)
	require.Equal(t, "frame", string(rest))
	_, _, err = (&response{status: 101, accept: "other"}).check([]byte(upgraded))
	require.ErrorContains(t, err, "wrong reply")
}
