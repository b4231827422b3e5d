package server

import (
	"log/slog"
	"time"

	"github.com/rouse-rt/rouse/core"
)

type config struct {
	workers    int
	maxConns   int
	maxPerPeer int
	grace      time.Duration
	drain      time.Duration
	logger     *slog.Logger
	executor   []core.Option
}

// An Option configures a server.
type Option func(*config)

// A ListenerOption configures one listener of a server.
type ListenerOption func(*listener)

// WithWorkers sets the number of executors. Zero, the default, means GOMAXPROCS.
func WithWorkers(n int) Option { return func(c *config) { c.workers = n } }

// WithMaxConns caps the open connections, those that are closing too. Further
// ones wait in the listener's backlog. Zero, the default, means no cap.
func WithMaxConns(n int) Option { return func(c *config) { c.maxConns = n } }

// WithMaxConnsPerPeer caps the open connections from one IP address, over all
// listeners. Further ones are reset at once. Zero, the default, means no cap.
func WithMaxConnsPerPeer(n int) Option { return func(c *config) { c.maxPerPeer = n } }

// WithGrace sets how long handlers have to finish once the server is stopping.
// The default is five seconds. HTTP requests that are still running put the other
// connections' turns off by up to half of it, and the stop takes no longer for that.
func WithGrace(d time.Duration) Option { return func(c *config) { c.grace = d } }

// WithDrain spreads a stop over d, so that the clients do not all turn to another
// server at once. Each connection is served as before until its turn. Then its
// [Worker.Stopping] finishes, and its grace begins. By default all turns come together.
// A stop takes at most d and the grace.
func WithDrain(d time.Duration) Option { return func(c *config) { c.drain = max(d, 0) } }

// WithLogger sets where the server and its executors log, in place of
// [slog.Default].
func WithLogger(l *slog.Logger) Option { return func(c *config) { c.logger = l } }

// WithExecutorOptions gives each executor options such as [core.WithStallLimit].
// The poller and the logger stay the server's.
func WithExecutorOptions(options ...core.Option) Option {
	return func(c *config) { c.executor = append(c.executor, options...) }
}
