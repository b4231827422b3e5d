// Package setup is the command line that the benchmark's servers share.
package setup

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log"
	"net"
)

// Scratch is the size of an event loop's one read buffer, in every server.
const Scratch = 256 << 10

// Batch is how many datagrams a server takes in one call, if it can take several.
const Batch = 32

// Config says what a server is to do.
type Config struct {
	Addr      string
	Mode      string
	Size      int // of a message
	Buffer    int
	To        string
	Cert, Key string
}

// Main parses the flags and runs the function that -mode names.
func Main(modes map[string]func(Config) error) {
	var c Config
	flag.StringVar(&c.Addr, "addr", "127.0.0.1:0", "address to listen on")
	flag.StringVar(&c.Mode, "mode", "echo", "what to serve")
	flag.StringVar(&c.To, "to", "", "a proxy's upstream address")
	flag.StringVar(&c.Cert, "cert", "", "TLS certificate file")
	flag.StringVar(&c.Key, "key", "", "TLS key file")
	flag.IntVar(&c.Size, "size", 0, "message size, for a server that keeps a buffer for each connection")
	flag.Parse()
	c.Buffer = min(max(c.Size, 4<<10), Scratch)

	serve, ok := modes[c.Mode]
	if !ok {
		log.Fatalf("this server has no mode %q", c.Mode)
	}
	log.Fatal(serve(c))
}

// Listen opens a TCP listener without keep-alive, which costs four system
// calls a connection and which the event loops do not set either.
func (c Config) Listen() (net.Listener, error) {
	lc := net.ListenConfig{KeepAlive: -1}
	lc.SetMultipathTCP(false)
	return lc.Listen(context.Background(), "tcp", c.Addr)
}

// TLS loads the certificate.
func (c Config) TLS() (*tls.Config, error) {
	cert, err := tls.LoadX509KeyPair(c.Cert, c.Key)
	return &tls.Config{Certificates: []tls.Certificate{cert}}, err
}

// Ready tells the harness where the server listens.
func Ready[A any](addr A) {
	fmt.Println("listening on", addr)
}
