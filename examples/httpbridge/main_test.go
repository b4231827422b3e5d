package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
)

func TestMain(m *testing.M) { apptest.Main(m, main) }

func get(t *testing.T, url string) []byte {
	client := http.Client{Transport: new(http.Transport), Timeout: time.Minute} // a connection of its own, left open
	response, err := client.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return body
}

func TestServesHTTPOnEveryWorker(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		for range 4 {
			assert.Contains(t, string(get(t, "http://"+s.Addr+"/")), "hello, 127.0.0.1:")
		}
		var vars struct{ Server server.Stats }
		require.NoError(t, json.Unmarshal(get(t, "http://"+s.Addr+"/debug/vars"), &vars))
		require.Len(t, vars.Server.Workers, 2)
		for _, stats := range vars.Server.Workers {
			assert.GreaterOrEqual(t, stats.Tasks, int64(2))
		}
		require.NoError(t, s.Stop(20*time.Second))
		assert.Empty(t, apptest.Complaints(s))
	}, "-workers", "2")
}

func TestEventsComeUntilTheServerStops(t *testing.T) {
	apptest.EachPoller(t, func(t *testing.T, s *child.Server) {
		response, err := http.Get("http://" + s.Addr + "/events")
		require.NoError(t, err)
		defer response.Body.Close()
		assert.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
		body := bufio.NewReader(response.Body)
		for _, want := range []string{"data: ", "\n", "data: "} {
			line, err := body.ReadString('\n')
			require.NoError(t, err)
			assert.True(t, strings.HasPrefix(line, want), line)
		}
		require.NoError(t, s.Stop(20*time.Second))
		_, err = io.ReadAll(body)
		assert.NoError(t, err)
	})
}
