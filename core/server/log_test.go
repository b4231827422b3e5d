package server_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
)

// The ways in which a connection fails. The peer resets it on its first byte, or is silent.
var faults = map[string]func(*core.Co, *netio.Conn) error{
	"reset": func(co *core.Co, c *netio.Conn) error {
		for { // under Wine a read may give a reset as io.EOF
			if err := errors.Join(core.Do(co, c.WriteAll([]byte{0})), core.Do(co, core.Sleep(time.Millisecond))); err != nil {
				return err
			}
		}
	},
	"deadline": func(co *core.Co, c *netio.Conn) error {
		return errors.Join(c.SetReadDeadline(time.Now().Add(time.Millisecond)), core.Do(co, c.Read([]byte{0})))
	},
	"Timeout": func(co *core.Co, c *netio.Conn) error {
		return core.Do(co, future.Timeout(time.Millisecond, c.Read([]byte{0})))
	},
}

func resetOnInput(c net.Conn) {
	if read(c, []byte{0}) == nil {
		_ = c.(*net.TCPConn).SetLinger(0) // a plain close fails a writer too
	}
	_ = c.Close()
}

// upstream returns the address of a peer for one connection.
func upstream(t *testing.T) string {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() {
		defer ln.Close()
		if c, err := ln.Accept(); err == nil {
			resetOnInput(c)
		}
	}()
	return ln.Addr().String()
}

func assertLoggedAs(t *testing.T, level string, body func(*core.Co, *netio.Conn) error) {
	var log testkit.Log
	r := start(t, func(*server.Worker) handler {
		return async(func(co *core.Co, c *netio.Conn) error { return fmt.Errorf("serving: %w", body(co, c)) })
	}, server.WithLogger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
	resetOnInput(r.dial())
	require.Eventually(t, func() bool { return log.Count("handler failed") > 0 }, 20*time.Second, time.Millisecond)
	assert.Equal(t, 1, log.Count(level+` msg="server: handler failed"`))
}

func TestOnlyTheHandlersOwnConnectionFailsRoutinely(t *testing.T) {
	for name, fail := range faults {
		t.Run("own "+name, func(t *testing.T) { assertLoggedAs(t, "DEBUG", fail) })
		t.Run("upstream "+name, func(t *testing.T) {
			assertLoggedAs(t, "WARN", func(co *core.Co, _ *netio.Conn) error {
				up, err := core.Await(co, netio.Dial("tcp", upstream(t)))
				if !assert.NoError(t, err) {
					return err
				}
				defer up.Close()
				return fail(co, up)
			})
		})
	}
}

func TestUpstreamOfPackageNetIsNotRoutine(t *testing.T) {
	for name, fail := range map[string]func(net.Conn) error{
		"reset": func(c net.Conn) (err error) {
			for ; err == nil; time.Sleep(time.Millisecond) {
				_, err = c.Write([]byte{0})
			}
			return err
		},
		"deadline": func(c net.Conn) error { return errors.Join(c.SetReadDeadline(time.Now()), read(c, []byte{0})) },
	} {
		t.Run(name, func(t *testing.T) {
			up, err := net.Dial("tcp", upstream(t))
			require.NoError(t, err)
			defer up.Close()
			err = fail(up)
			assertLoggedAs(t, "WARN", func(*core.Co, *netio.Conn) error { return err })
		})
	}
}
