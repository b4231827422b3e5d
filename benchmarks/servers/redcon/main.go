// Redcon serves GET, SET, SUBSCRIBE and PUBLISH with tidwall/redcon, in the
// manner of its own example.
package main

import (
	"bytes"
	"crypto/tls"
	"sync"

	"github.com/tidwall/redcon"

	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

func main() {
	setup.Main(map[string]func(setup.Config) error{"kv": serve, "kv-tls": serve, "publish": serve})
}

func serve(cfg setup.Config) error {
	ln, err := cfg.Listen()
	if err != nil {
		return err
	}
	if cfg.Cert != "" {
		config, err := cfg.TLS()
		if err != nil {
			return err
		}
		ln = tls.NewListener(ln, config)
	}
	setup.Ready(ln.Addr())

	var (
		mu     sync.RWMutex
		items  = map[string][]byte{}
		pubsub redcon.PubSub
	)
	return redcon.Serve(ln, func(c redcon.Conn, cmd redcon.Command) {
		is := func(name string, args int) bool {
			return len(cmd.Args) == 1+args && bytes.EqualFold(cmd.Args[0], []byte(name))
		}
		switch {
		case is("GET", 1):
			mu.RLock()
			value, ok := items[string(cmd.Args[1])]
			mu.RUnlock()
			if ok {
				c.WriteBulk(value)
			} else {
				c.WriteNull()
			}
		case is("SET", 2):
			mu.Lock()
			items[string(cmd.Args[1])] = cmd.Args[2] // redcon has copied the command
			mu.Unlock()
			c.WriteString("OK")
		case is("SUBSCRIBE", 1):
			pubsub.Subscribe(c, string(cmd.Args[1]))
		case is("PUBLISH", 2):
			c.WriteInt(pubsub.Publish(string(cmd.Args[1]), string(cmd.Args[2])))
		default:
			c.WriteError("ERR unknown command")
		}
	}, nil, nil)
}
