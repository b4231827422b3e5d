//go:build unix

package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pires/go-proxyproto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/rouse-rt/rouse/examples/internal/apptest"
	"github.com/rouse-rt/rouse/examples/internal/child"
)

func TestTenRestartsUnderLoadFailNoRequest(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	s := apptest.Start(t, "-pidfile", pidFile, "-workers", "2")
	serving := func() int {
		text, err := os.ReadFile(pidFile)
		require.NoError(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		require.NoError(t, err)
		return pid
	}
	defer func() { assert.NoError(t, syscall.Kill(serving(), syscall.SIGTERM)) }()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var clients errgroup.Group
	var answered atomic.Int64
	for i := range 4 {
		// A request on a new connection is never tried twice, so these show every refusal.
		client := &http.Client{Transport: &http.Transport{DisableKeepAlives: i > 0}, Timeout: time.Minute}
		clients.Go(func() error {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				response, err := client.Get("http://" + s.Addr + "/")
				if err != nil {
					return err
				}
				body, err := io.ReadAll(response.Body)
				if _ = response.Body.Close(); err != nil || !strings.HasPrefix(string(body), "hello, ") {
					return fmt.Errorf("got %q, %v", body, err)
				}
				answered.Add(1)
			}
			return nil
		})
	}
	for range 10 {
		// A process refuses to restart until its own predecessor has exited.
		for old, start := serving(), time.Now(); serving() == old; {
			require.Less(t, time.Since(start), time.Minute, s.Stderr())
			refusals := strings.Count(s.Stderr(), "not restarting")
			require.NoError(t, syscall.Kill(old, syscall.SIGUSR2))
			for serving() == old && strings.Count(s.Stderr(), "not restarting") == refusals && time.Since(start) < time.Minute {
				time.Sleep(20 * time.Millisecond)
			}
		}
	}
	stop()
	require.NoError(t, clients.Wait())
	assert.Greater(t, answered.Load(), int64(10))
	assert.NotContains(t, s.Stderr(), "DATA RACE")
}

func TestListenerComesFromSystemd(t *testing.T) {
	ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer ln.Close()
	file, err := ln.File()
	require.NoError(t, err)
	defer file.Close()
	example := apptest.Command(t)
	cmd := exec.Command("sh", "-c", `LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" -addr 127.0.0.1:0`, example.Path)
	cmd.Env, cmd.ExtraFiles = example.Env, []*os.File{file}
	s, err := child.Start(cmd)
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.Stop(20*time.Second)) }()
	require.Equal(t, ln.Addr().String(), s.Addr)
	assert.Contains(t, string(get(t, "http://"+s.Addr+"/")), "hello")
}

func TestProxyHeaderNamesThePeer(t *testing.T) {
	s := apptest.Start(t, "-proxy-protocol")
	peer := &net.TCPAddr{IP: net.IPv4(192, 0, 2, 7), Port: 1234}
	for _, version := range []byte{1, 2} {
		header, err := proxyproto.HeaderProxyFromAddrs(version, peer, peer).Format()
		require.NoError(t, err)
		input := append(header, "GET / HTTP/1.0\r\n\r\n"...)
		for cut := range len(header) + 1 {
			c, err := net.Dial("tcp", s.Addr)
			require.NoError(t, err)
			require.NoError(t, c.SetDeadline(time.Now().Add(time.Minute)))
			for _, piece := range [][]byte{input[:cut], input[cut:]} {
				_, err = c.Write(piece)
				require.NoError(t, err)
				time.Sleep(time.Millisecond)
			}
			reply, err := io.ReadAll(c)
			require.NoError(t, errors.Join(err, c.Close()))
			assert.Contains(t, string(reply), "hello, 192.0.2.7:1234", "version %d, cut at %d", version, cut)
		}
	}
}

func TestCurlSpeaksBothVersionsOverTLS(t *testing.T) {
	pem := filepath.Join(t.TempDir(), "cert.pem")
	apptest.WriteCertificate(t, pem)
	s := apptest.Start(t, "-cert", pem, "-key", pem)
	for _, version := range []string{"1.1", "2"} {
		out, err := exec.Command("curl", "-sS", "--noproxy", "*", "--max-time", "60", "--cacert", pem, "--http"+version, "-w", "%{http_version}", "https://"+s.Addr+"/").CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Regexp(t, `^hello, 127\.0\.0\.1:\d+\n`+version+"$", string(out))
	}
}

func TestHangupReloadsTheCertificate(t *testing.T) {
	pem := filepath.Join(t.TempDir(), "cert.pem")
	old := apptest.WriteCertificate(t, pem)
	s := apptest.Start(t, "-cert", pem, "-key", pem)
	trusts := func(config *tls.Config) bool {
		c, err := tls.Dial("tcp", s.Addr, config)
		return err == nil && c.Close() == nil
	}
	require.NoError(t, errors.Join(os.WriteFile(pem, []byte("half written"), 0o600), s.Signal(syscall.SIGHUP)))
	require.Eventually(t, func() bool { return strings.Contains(s.Stderr(), "keeping the old") }, time.Minute, time.Millisecond)
	assert.True(t, trusts(old))

	renewed := apptest.WriteCertificate(t, pem)
	require.NoError(t, s.Signal(syscall.SIGHUP))
	assert.Eventually(t, func() bool { return trusts(renewed) }, time.Minute, 10*time.Millisecond)
}
