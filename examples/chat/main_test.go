package main

import (
	"bufio"
	"fmt"
	"io"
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

type client struct {
	*net.TCPConn
	t    *testing.T
	r    *bufio.Reader
	name string
}

// join returns once the room has announced the new guest.
func join(t *testing.T, s *child.Server) *client {
	conn, err := net.Dial("tcp", s.Addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	c := &client{TCPConn: conn.(*net.TCPConn), t: t, r: bufio.NewReader(conn)}
	c.name = strings.TrimPrefix(c.line(), "* you are ")
	c.expect("* " + c.name + " joined")
	return c
}

func (c *client) send(text string) {
	_, err := io.WriteString(c, text)
	require.NoError(c.t, err)
}

func (c *client) line() string {
	line, err := c.r.ReadString('\n')
	require.NoError(c.t, err)
	return strings.TrimSuffix(line, "\n")
}

func (c *client) expect(lines ...string) {
	c.t.Helper()
	for _, want := range lines {
		require.Equal(c.t, want, c.line())
	}
}

func (c *client) rest() string {
	rest, err := io.ReadAll(c.r)
	require.NoError(c.t, err)
	return string(rest)
}

func TestGuestsOfEveryWorkerHearEachOtherUntilTheServerStops(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		a, b, c := join(t, s), join(t, s), join(t, s)
		c.send("one\r\ntwo\n\nno newline")
		require.NoError(t, c.CloseWrite())
		said := []string{"guest3: one", "guest3: two", "guest3: ", "guest3: no newline"}
		assert.Equal(t, strings.Join(said, "\n")+"\n* goodbye\n", c.rest())

		a.expect("* guest2 joined")
		for _, other := range []*client{a, b} {
			other.expect("* guest3 joined")
			other.expect(said...)
			other.expect("* guest3 left")
		}
		require.NoError(t, s.Stop(20*time.Second))
		for _, other := range []*client{a, b} {
			assert.Regexp(t, `^(\* guest\d left\n)?\* the server is stopping\n$`, other.rest())
		}
		assert.Empty(t, apptest.Complaints(s))
	}, "-workers", "3")
}

func TestTextStaysText(t *testing.T) {
	c := join(t, apptest.Start(t))
	for typed, shown := range map[string]string{
		"100%s\tnaïve 世界 👩\u200d💻": "100%s\tnaïve 世界 👩\u200d💻",
		"x\r* guest2 left":         "x\ufffd* guest2 left",
		"\x1b[2J\a\x00\u009b":      "\ufffd[2J\ufffd\ufffd\ufffd",
		"\u202eabc\u2028\xff":      "\ufffdabc\ufffd\ufffd",
	} {
		c.send(typed + "\n")
		c.expect("guest1: " + shown)
	}
}

func TestALongLineNamesTheLimit(t *testing.T) {
	c := join(t, apptest.Start(t))
	longest := strings.Repeat("x", maxLine-1)
	c.send(longest + "\n")
	c.expect("guest1: " + longest)
	c.send(longest + "xx\n")
	assert.Equal(t, "* the limit for a line is 4096 bytes\n", c.rest())
}

func TestOnlyAWholeLinePutsOffTheIdleTimeout(t *testing.T) {
	t.Parallel()
	c := join(t, apptest.Start(t, "-idle-timeout", "2s"))
	time.Sleep(200 * time.Millisecond)
	spoke := time.Now()
	c.send("hello\nunfinished")
	assert.Equal(t, "guest1: hello\n* you were silent for 2s\n", c.rest())
	assert.GreaterOrEqual(t, time.Since(spoke), 2*time.Second)
}

func TestAStalledReaderHoldsNobodyUpAndLearnsWhatItMissed(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, "-workers", "1")
	stalled, talker := join(t, s), join(t, s)
	const lines = 2 * backlog
	// Each of these bytes is shown as three, which soon fills the kernel's buffers.
	typed, shown := strings.Repeat("\x00", 4000), strings.Repeat("\ufffd", 4000)
	for i := range lines {
		talker.send(fmt.Sprintln(i, typed))
		talker.expect(fmt.Sprintf("guest2: %d %s", i, shown))
	}

	stalled.expect("* guest2 joined")
	missed := 0
	for i := 0; i < lines; i++ {
		line, n := stalled.line(), 0
		if _, err := fmt.Sscanf(line, "* you missed %d lines", &n); err == nil {
			i, missed, line = i+n, missed+n, stalled.line()
		}
		require.Equal(t, fmt.Sprintf("guest2: %d %s", i, shown), line)
	}
	assert.Positive(t, missed)
}
