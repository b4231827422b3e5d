package main

import (
	"bytes"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
)

func TestMain(m *testing.M) { apptest.Main(m, main) }

func TestEchoesDatagrams(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		reply := make([]byte, 64<<10)
		for i := range 16 { // enough senders to reach every worker
			c, err := net.Dial("udp", s.Addr)
			require.NoError(t, err)
			require.NoError(t, c.SetDeadline(time.Now().Add(20*time.Second)))
			want := bytes.Repeat([]byte{byte(i)}, i*600)
			_, err = c.Write(want)
			require.NoError(t, err)
			n, err := c.Read(reply)
			require.NoError(t, err)
			assert.Equal(t, want, reply[:n])
			require.NoError(t, c.Close())
		}
		out, err := apptest.Command(t, "-addr", s.Addr).CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(out), "address already in use")
	}, "-workers", "3")
}
