//go:build unix

package main

import (
	"context"
	"time"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/stream"
	"github.com/rouse-rt/rouse/core/tasksync"
)

// These handlers wait for all that a gateway's does. The load only sends frames,
// so the other arms cost their memory and never win.

const (
	outboxSize      = 64
	heartbeatPeriod = time.Hour // a ping would be a wrong reply to the load
	idleLimit       = 2 * heartbeatPeriod
)

var ping, goodbye = []byte("ping\n"), []byte("goodbye\n")

// serveWorkers runs handle under package server, on one worker.
func serveWorkers[F task](cfg setup.Config, handle func(*server.Worker, *netio.Conn) F) error {
	ln, err := listen(cfg)
	if err != nil {
		return err
	}
	return server.ServeWorkers(context.Background(), ln, poller.New, func(w *server.Worker) func(*netio.Conn) F {
		setup.Ready(ln.Addr())
		return func(c *netio.Conn) F { return handle(w, c) }
	}, server.WithWorkers(1))
}

//rouse:future
func selectLoop(co *core.Co, w *server.Worker, c *netio.Conn) error {
	s := stream.New(c)
	outbox := tasksync.NewChan[[]byte](outboxSize)
	defer outbox.Close()
	heartbeat := core.NewInterval(heartbeatPeriod)
	var sel future.Selector
	for {
		if err := c.SetDeadline(time.Now().Add(idleLimit)); err != nil {
			return err
		}
		won, err := core.Await(co, future.Select4(&sel, s.ReadAvailable().Borrow(), outbox.Recv(), heartbeat.Tick(), w.Stopping()))
		if err != nil {
			return err
		}
		switch won.Arm {
		case future.First:
			err = send(co, s, won.First)
		case future.Second:
			err = send(co, s, won.Second)
		case future.Third:
			err = send(co, s, ping)
		case future.Fourth:
			return sendLast(co, s, goodbye)
		}
		if err != nil {
			return err
		}
	}
}

// news is what every selectLoop5 subscribes to.
var news = tasksync.NewBroadcast[[]byte](outboxSize)

//rouse:future
func selectLoop5(co *core.Co, w *server.Worker, c *netio.Conn) error {
	s := stream.New(c)
	outbox := tasksync.NewChan[[]byte](outboxSize)
	defer outbox.Close()
	heartbeat := core.NewInterval(heartbeatPeriod)
	subscription := news.Subscribe()
	var sel future.Selector
	for {
		if err := c.SetDeadline(time.Now().Add(idleLimit)); err != nil {
			return err
		}
		won, err := core.Await(co, future.Select5(&sel,
			s.ReadAvailable().Borrow(), outbox.Recv(), heartbeat.Tick(), w.Stopping(), subscription.Recv()))
		if err != nil {
			return err
		}
		switch won.Arm {
		case future.First:
			err = send(co, s, won.First)
		case future.Second:
			err = send(co, s, won.Second)
		case future.Third:
			err = send(co, s, ping)
		case future.Fourth:
			return sendLast(co, s, goodbye)
		case future.Fifth:
			err = send(co, s, won.Fifth)
		}
		if err != nil {
			return err
		}
	}
}

//rouse:future
func send(co *core.Co, s *stream.Stream, message []byte) error {
	return core.Do(co, s.WriteAll(message))
}

//rouse:future
func sendLast(co *core.Co, s *stream.Stream, message []byte) error {
	if err := send(co, s, message); err != nil {
		return err
	}
	return core.Do(co, s.Shutdown())
}
