//go:build proxies && unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// hang is the limit of every wait. It only tells a hang from a slow machine.
const hang = 30 * time.Second

// A proxy runs with the configuration that users copy. It inherits its listener as
// descriptor 3, so nothing can take the port first.
type proxy struct {
	name, file  string
	idleTimeout string // the directive that cuts an idle WebSocket
	// local returns the arguments, and pairs of old and new text for the file.
	local func(dir, addr string) (args, edits []string)
	env   []string
}

var nginx = proxy{
	name: "nginx", file: "nginx.conf", idleTimeout: "proxy_read_timeout", env: []string{"NGINX=3;"},
	local: func(dir, addr string) (args, edits []string) {
		paths := "http {"
		for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
			paths += fmt.Sprintf(" %s_temp_path %q;", kind, filepath.Join(dir, kind))
		}
		return []string{"-e", "stderr", "-g", "daemon off;", "-c"}, []string{
			"listen 80;", "listen " + addr + ";",
			"/run/nginx.pid", fmt.Sprintf("%q", filepath.Join(dir, "pid")),
			"/var/log/nginx/error.log", "stderr",
			"http {", paths,
		}
	},
}

var haproxy = proxy{
	name: "haproxy", file: "haproxy.cfg", idleTimeout: "timeout tunnel",
	local: func(_, _ string) (args, edits []string) {
		return []string{"-db", "-f"}, []string{"bind :80", "bind fd@3"}
	},
}

func eachProxy(t *testing.T, test func(*testing.T, proxy)) {
	for _, p := range []proxy{nginx, haproxy} {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func (p proxy) program(t *testing.T) string {
	path, err := exec.LookPath(p.name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + p.name)
	}
	if err != nil {
		t.Fatalf("%s is neither on PATH nor in /usr/sbin; on Debian, run: apt-get install %[1]s", p.name)
	}
	return path
}

// configure writes p's file to dir, with the edits made.
func (p proxy) configure(t *testing.T, dir string, edits []string) (file string) {
	text, err := os.ReadFile(p.file)
	require.NoError(t, err)
	for i := 0; i < len(edits); i += 2 {
		require.Equal(t, 1, strings.Count(string(text), edits[i]), "%q in %s", edits[i], p.file)
	}
	file = filepath.Join(dir, p.file)
	require.NoError(t, os.WriteFile(file, []byte(strings.NewReplacer(edits...).Replace(string(text))), 0o600))
	return file
}

// start runs p in front of upstream until the test ends, and returns its address.
func (p proxy) start(t *testing.T, upstream string, edits ...string) (addr string) {
	dir := t.TempDir()
	for _, d := range []string{dir, filepath.Dir(dir)} {
		require.NoError(t, os.Chmod(d, 0o755)) // root's nginx has workers of another user
	}
	ln, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer ln.Close()
	socket, err := ln.File()
	require.NoError(t, err)
	defer socket.Close()
	addr = ln.Addr().String()

	args, local := p.local(dir, addr)
	file := p.configure(t, dir, append(append(local, "127.0.0.1:8080", upstream), edits...))
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), p.program(t), append(args, file)...)
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), p.env...), []*os.File{socket}
	cmd.Stdout, cmd.Stderr = &log, &log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // SIGKILL would leave nginx's workers
	cmd.WaitDelay = hang
	fd := int(socket.Fd())
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if err := cmd.Wait(); t.Failed() {
			t.Logf("%s: %v\n%s", p.name, err, &log)
		}
	})
	require.NoError(t, syscall.SetNonblock(fd, true)) // Start has made it block
	_, _ = ln.Close(), socket.Close()                 // a proxy that fails then refuses at once
	require.Equal(t, "200 ok\n", ask(t, newHTTPClient(t), "GET", "http://"+addr+"/healthz", ""))
	return addr
}

func newHTTPClient(t *testing.T) *http.Client {
	c := &http.Client{Transport: new(http.Transport), Timeout: hang}
	t.Cleanup(c.CloseIdleConnections)
	return c
}

// awaitMetric waits until the gateway at addr reports the value.
func awaitMetric(t *testing.T, addr, name string, want int) {
	c := newHTTPClient(t)
	defer c.CloseIdleConnections()
	for start := time.Now(); metric(t, c, addr, name) != want; time.Sleep(5 * time.Millisecond) {
		require.Less(t, time.Since(start), hang, "%s is not %d", name, want)
	}
}

func metric(t *testing.T, c *http.Client, addr, name string) (value int) {
	_, rest, _ := strings.Cut(ask(t, c, "GET", "http://"+addr+"/metrics", ""), "\ngateway_"+name+" ")
	_, err := fmt.Sscan(rest, &value)
	require.NoError(t, err, name)
	return value
}

// tap relays connections to upstream, slowly, so that a burst waits in the proxy.
// When an upgraded one ends, it gives all that upstream has sent on it.
func tap(t *testing.T, upstream string) (addr string, sent <-chan []byte) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	upgraded := make(chan []byte, 1)
	relay := func(front net.Conn) {
		defer front.Close()
		back, err := net.Dial("tcp", upstream)
		if err != nil {
			return
		}
		defer back.Close()
		go func() {
			_, _ = io.Copy(back, slowReader{front}) // a loss shows in what upstream answers
			_ = back.(*net.TCPConn).CloseWrite()
		}()
		var all bytes.Buffer
		_, _ = io.Copy(io.MultiWriter(&all, front), back)
		if bytes.Contains(all.Bytes(), []byte("HTTP/1.1 101 ")) {
			upgraded <- all.Bytes()
		}
	}
	go func() {
		for c, err := ln.Accept(); err == nil; c, err = ln.Accept() {
			go relay(c)
		}
	}()
	return ln.Addr().String(), upgraded
}

type slowReader struct{ io.Reader }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(10 * time.Millisecond)
	return r.Reader.Read(p[:min(len(p), 16<<10)])
}

func receive[T any](t *testing.T, from <-chan T, what string) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(hang):
		t.Fatalf("still waiting for %s after %v", what, hang)
	}
	return v
}
