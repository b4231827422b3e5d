package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/rouse-rt/rouse/core/pubsub"
)

// A command appends its reply to the client's, or returns an error to send.
type command struct {
	name             string
	minArgs, maxArgs int
	run              func(c *client, args [][]byte) error
	needs            need
}

type need int

const (
	nothing      need = iota
	unsubscribed      // a subscriber may not use it
	keys              // the same, and it runs under the keyspace's lock
)

var commands = []command{
	{"get", 1, 1, get, keys},
	{"set", 2, maxArgs, set, keys},
	{"del", 1, maxArgs, del, keys},
	{"incr", 1, 1, incr, keys},
	{"expire", 2, 2, expire, keys},
	{"ttl", 1, 1, ttl, keys},
	{"echo", 1, 1, echo, unsubscribed},
	{"publish", 2, 2, startPublish, unsubscribed},
	{"subscribe", 1, maxArgs, subscribe, nothing},
	{"ping", 0, 1, ping, nothing},
}

var (
	errSyntax     = errors.New("syntax error")
	errNotInteger = errors.New("value is not an integer or out of range")
	errExpireTime = errors.New("invalid expire time")
)

func (c *client) execute() {
	if err := c.dispatch(c.args[0], c.args[1:]); err != nil {
		c.reply.error(err.Error())
	}
}

func (c *client) dispatch(name []byte, args [][]byte) error {
	for _, cmd := range commands {
		switch {
		case !is(name, cmd.name):
			continue
		case len(args) < cmd.minArgs || len(args) > cmd.maxArgs:
			return fmt.Errorf("wrong number of arguments for '%s' command", cmd.name)
		case cmd.needs != nothing && c.channels != nil:
			return fmt.Errorf("can't execute '%s': a subscriber may only SUBSCRIBE and PING", cmd.name)
		case cmd.needs == keys:
			c.db.keys.Lock()
			err := cmd.run(c, args)
			c.db.keys.Unlock()
			return err
		}
		return cmd.run(c, args)
	}
	return fmt.Errorf("unknown command %.64q", name)
}

func is(word []byte, name string) bool {
	return len(word) == len(name) && bytes.EqualFold(word, []byte(name))
}

func get(c *client, args [][]byte) error {
	if e := c.db.keys.get(args[0]); e != nil {
		c.reply.bulk(e.value)
	} else {
		c.reply.null()
	}
	return nil
}

func set(c *client, args [][]byte) (err error) {
	var ttl time.Duration
	switch options := args[2:]; {
	case len(options) == 0:
	case len(options) == 2 && is(options[0], "ex"):
		ttl, err = duration(options[1], time.Second)
	case len(options) == 2 && is(options[0], "px"):
		ttl, err = duration(options[1], time.Millisecond)
	default:
		err = errSyntax
	}
	if err != nil {
		return err
	} else if len(args) > 2 && ttl == 0 {
		return errExpireTime
	}
	if e := c.db.keys.set(args[0], args[1]); ttl > 0 {
		c.db.keys.expire(args[0], e, ttl)
	} else {
		e.persist()
	}
	c.reply.status("OK")
	return nil
}

// duration gives 0 for a time in the past, and no more than 292 years.
func duration(count []byte, unit time.Duration) (time.Duration, error) {
	n, err := integer(count)
	if err != nil {
		return 0, err
	}
	return min(max(time.Duration(n), 0), math.MaxInt64/unit) * unit, nil
}

// integer takes only the form that it would print: not 007 or +7.
func integer(text []byte) (int64, error) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || !bytes.Equal(text, strconv.AppendInt(make([]byte, 0, 20), n, 10)) {
		return 0, errNotInteger
	}
	return n, nil
}

func del(c *client, args [][]byte) error {
	var removed int64
	for _, key := range args {
		if e := c.db.keys.get(key); e != nil {
			c.db.keys.remove(key, e)
			removed++
		}
	}
	c.reply.integer(removed)
	return nil
}

func incr(c *client, args [][]byte) (err error) {
	var n int64
	if e := c.db.keys.get(args[0]); e != nil {
		if n, err = integer(e.value); err != nil {
			return err
		}
	}
	if n == math.MaxInt64 {
		return errors.New("increment would overflow")
	}
	c.db.keys.set(args[0], strconv.AppendInt(make([]byte, 0, 20), n+1, 10))
	c.reply.integer(n + 1)
	return nil
}

func expire(c *client, args [][]byte) error {
	ttl, err := duration(args[1], time.Second)
	if err != nil {
		return err
	}
	if e := c.db.keys.get(args[0]); e != nil {
		c.db.keys.expire(args[0], e, ttl)
		c.reply.integer(1)
	} else {
		c.reply.integer(0)
	}
	return nil
}

func ttl(c *client, args [][]byte) error {
	switch e := c.db.keys.get(args[0]); {
	case e == nil:
		c.reply.integer(-2)
	case e.reaper == nil:
		c.reply.integer(-1)
	default:
		c.reply.integer(int64(time.Until(e.expires).Round(time.Second) / time.Second))
	}
	return nil
}

func echo(c *client, args [][]byte) error {
	c.reply.bulk(args[0])
	return nil
}

func ping(c *client, args [][]byte) error {
	switch {
	case c.channels != nil:
		c.reply.push("pong", 2)
		c.reply.bulk(bytes.Join(args, nil))
	case len(args) > 0:
		c.reply.bulk(args[0])
	default:
		c.reply.status("PONG")
	}
	return nil
}

func subscribe(c *client, args [][]byte) error {
	if c.channels == nil {
		c.channels = c.db.hub.Subscribe(c.ex.NoWaitContext(), pubsub.To(c.stream))
	}
	for _, channel := range args {
		c.channels.Add(string(channel))
		c.reply.push("subscribe", 3)
		c.reply.bulk(channel)
		c.reply.integer(int64(c.channels.Len()))
	}
	return nil
}

func startPublish(c *client, args [][]byte) error {
	var message reply
	message.push("message", 3)
	message.bulk(args[0])
	message.bulk(args[1])
	c.outgoing = c.db.hub.Publish(string(args[0]), pubsub.Bytes(message))
	return nil
}
