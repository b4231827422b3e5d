package main

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/internal/echoclient"
)

func TestMain(m *testing.M) { apptest.Main(m, main) }

// upstream serves each connection with handle until the test ends.
func upstream(t *testing.T, handle func(net.Conn)) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	go func() {
		for c, err := ln.Accept(); err == nil; c, err = ln.Accept() {
			go func() {
				defer c.Close()
				handle(c)
			}()
		}
	}()
	return ln
}

func echo(c net.Conn) { _, _ = io.Copy(c, c) }

func dial(t *testing.T, s *child.Server) *net.TCPConn {
	c, err := net.Dial("tcp", s.Addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	require.NoError(t, c.SetDeadline(time.Now().Add(time.Minute)))
	return c.(*net.TCPConn)
}

func TestForwardsSmallAndBulkTraffic(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		var clients errgroup.Group
		for i := range 8 {
			clients.Go(func() error { return echoclient.Check(s.Addr, uint64(i), 1<<(3*i+2), 1<<(3*i)) })
		}
		require.NoError(t, clients.Wait())
		assert.Empty(t, apptest.Complaints(s))
	}, "-to", upstream(t, echo).Addr().String())
}

func TestReplyFollowsAHalfClose(t *testing.T) {
	ln := upstream(t, func(c net.Conn) {
		request, _ := io.ReadAll(c)
		_, _ = io.WriteString(c, strings.Repeat(string(request), 1<<20))
	})
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		c := dial(t, s)
		_, err := io.WriteString(c, "request\n")
		require.NoError(t, err)
		require.NoError(t, c.CloseWrite())
		reply, err := io.ReadAll(c)
		require.NoError(t, err)
		assert.True(t, strings.Repeat("request\n", 1<<20) == string(reply))
	}, "-to", ln.Addr().String())
}

func TestIdleConnectionIsClosed(t *testing.T) {
	s := apptest.Start(t, "-to", upstream(t, echo).Addr().String(), "-idle-timeout", "100ms")
	start := time.Now()
	_, err := dial(t, s).Read(make([]byte, 1))
	assert.Equal(t, io.EOF, err)
	assert.GreaterOrEqual(t, time.Since(start), 100*time.Millisecond)
}

func TestFailedDialClosesTheClientAndIsLogged(t *testing.T) {
	ln := upstream(t, echo)
	s := apptest.Start(t, "-to", ln.Addr().String())
	require.NoError(t, ln.Close())
	_, err := dial(t, s).Read(make([]byte, 1))
	assert.Equal(t, io.EOF, err)
	require.NoError(t, s.Stop(20*time.Second))
	assert.Contains(t, s.Stderr(), "connection refused")
}

func TestTargetIsRequired(t *testing.T) {
	out, err := apptest.Command(t, "-addr", "127.0.0.1:0").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(out), "-to needs HOST:PORT")
}
