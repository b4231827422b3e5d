package main

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
)

func TestMain(m *testing.M) { apptest.Main(m, main) }

// converse sends each request once the last is printed, closes, and returns the output.
func converse(t *testing.T, s *child.Server, requests ...string) []string {
	c, err := net.Dial("tcp", s.Addr)
	require.NoError(t, err)
	for i, request := range requests {
		_, err := c.Write([]byte(request))
		require.NoError(t, err)
		require.Eventually(t, func() bool { return strings.Count(s.Stdout(), "\n") == i+2 }, 20*time.Second, time.Millisecond)
	}
	require.NoError(t, c.Close())
	require.NoError(t, s.Wait(20*time.Second))
	return strings.Split(strings.TrimSpace(s.Stdout()), "\n")[1:]
}

func TestPrintsThreeRequests(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		assert.Equal(t, []string{`request 1: say "héllo"`, "request 2: two", `request 3: "a\nb\x1b[2J"`},
			converse(t, s, "say \"héllo\"\n", "two\r\n", "a\nb\x1b[2J"))
	})
}

func TestSaysWhenThePeerClosesFirst(t *testing.T) {
	assert.Equal(t, []string{"request 1: one", "the peer closed the connection"}, converse(t, apptest.Start(t), "one"))
}

func TestStopsOnASignal(t *testing.T) {
	require.NoError(t, apptest.Start(t).Stop(20*time.Second))
}
