package main

import (
	"io"
	"net"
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

func TestEchoesAndStopsWithAnIdleClient(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		idle, err := net.Dial("tcp", s.Addr)
		require.NoError(t, err)
		defer idle.Close()

		var clients errgroup.Group
		for i := range 20 {
			clients.Go(func() error { return echoclient.Check(s.Addr, uint64(i), i*i*10_000, 1+i*1000) })
		}
		require.NoError(t, clients.Wait())

		require.NoError(t, s.Stop(20*time.Second))
		_, err = idle.Read(make([]byte, 1))
		assert.Equal(t, io.EOF, err)
		assert.Empty(t, apptest.Complaints(s))
	}, "-workers", "2")
}

func TestBadFlagsNameTheCause(t *testing.T) {
	for want, args := range map[string][]string{
		"choose one of syscall": {"-poller", "epoll"},
		"missing port":          {"-addr", "8080"},
		"at least 1":            {"-workers", "0"},
		"unexpected argument":   {":8080"},
	} {
		out, err := apptest.Command(t, args...).CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(out), want)
	}
}
