package main

import (
	"bytes"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
)

func TestMain(m *testing.M) { apptest.Main(m, main) }

func TestEchoesUpTo32MB(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		c, _, err := (&websocket.Dialer{WriteBufferSize: 1 << 20}).Dial("ws://"+s.Addr+"/any/path", nil)
		require.NoError(t, err)
		defer c.Close()
		for _, size := range []int{0, 32 << 20} {
			m := bytes.Repeat([]byte("a"), size)
			require.NoError(t, c.WriteMessage(websocket.BinaryMessage, m))
			_, got, err := c.ReadMessage()
			require.NoError(t, err)
			assert.True(t, bytes.Equal(m, got))
		}
	}, "-compress")
}
