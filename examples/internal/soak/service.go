//go:build unix

package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"
)

// A service is an example server, and how to talk to it.
type service struct {
	name, program string
	args          []string
	network       string
	manners       []manner // the first is the plainest
	script        func(c *client, size int) script
	largest       int // size of a script
	tls           *tls.Config
	dials         bool                // so it has to turn clients away when descriptors are short
	forget        func(*client) error // makes it drop what it keeps on purpose
}

func newServices(dir string) ([]service, error) {
	upstream, err := startUpstream()
	if err != nil {
		return nil, err
	}
	pemFile := filepath.Join(dir, "localhost.pem")
	config, err := writeCertificate(pemFile)
	if err != nil {
		return nil, err
	}
	tcp := func(s service) service {
		s.network, s.manners = "tcp", tcpManners
		return s
	}
	return []service{
		tcp(service{name: "echo", program: "echo", script: echoScript, largest: 8 << 20}),
		{name: "udpecho", program: "udpecho", network: "udp", manners: udpManners, largest: 8 << 10},
		tcp(service{name: "kv", program: "kv", script: kvScript, largest: 4 << 20}),
		tcp(service{name: "kv-tls", program: "kv", script: kvScript, largest: 2 << 20, tls: config, args: []string{"-cert", pemFile, "-key", pemFile}}),
		tcp(service{name: "kv-stock-tls", program: "kv", script: kvScript, largest: 2 << 20, tls: config, args: []string{"-cert", pemFile, "-key", pemFile, "-stock-tls"}}),
		tcp(service{name: "proxy", program: "proxy", script: echoScript, largest: 8 << 20, dials: true, args: []string{"-to", upstream}}),
		tcp(service{name: "httpbridge", program: "httpbridge", script: httpScript, largest: 128 << 10}),
		tcp(service{name: "gateway", program: "gateway", script: gatewayScript, largest: 512 << 10}),
		tcp(service{name: "gateway-tls", program: "gateway", script: gatewayScript, largest: 512 << 10, tls: config, args: []string{"-cert", pemFile, "-key", pemFile}}),
		tcp(service{name: "chat", program: "chat", script: chatScript, largest: 128 << 10, forget: chatForget}),
	}, nil
}

func (p *process) tidy() error {
	if p.forget == nil {
		return nil
	}
	return p.visit(manner{"tidying", false, p.forget}, false, nil)
}

// startUpstream starts the echo server behind the proxy, for the life of the process.
func startUpstream() (addr string, err error) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() {
		defer ln.Close() // so that the proxy's clients fail at once
		for c, err := ln.Accept(); err == nil; c, err = ln.Accept() {
			go func() {
				defer c.Close()
				_, _ = io.Copy(c, c) // the proxy's client checks the result
			}()
		}
	}()
	return ln.Addr().String(), nil
}

// writeCertificate writes a certificate and its key, and returns a client's configuration.
func writeCertificate(file string) (*tls.Config, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().AddDate(1, 0, 0)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	// A short key share, so that a handshake a byte at a time is not timed out.
	config := &tls.Config{ServerName: "localhost", RootCAs: x509.NewCertPool(), CurvePreferences: []tls.CurveID{tls.X25519}}
	config.RootCAs.AppendCertsFromPEM(both)
	return config, os.WriteFile(file, both, 0o600)
}
