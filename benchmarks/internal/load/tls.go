//go:build linux

package load

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

func trust(certFile string) (*tls.Config, error) {
	pem, err := os.ReadFile(certFile)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	return &tls.Config{RootCAs: roots, ServerName: "localhost"}, err
}

func (c *conn) handshake(config *tls.Config) error {
	w := &wire{c: c, blocking: true}
	c.tls = tls.Client(w, config)
	err := c.tls.Handshake()
	w.blocking = false
	if err == nil && c.tls.ConnectionState().Version != tls.VersionTLS13 {
		return errors.New("the server did not choose TLS 1.3")
	}
	return err
}

// A wire is a conn as crypto/tls sees it. After the handshake a read may fail
// with EAGAIN, which crypto/tls survives because it is a temporary net.Error.
type wire struct {
	net.Conn // nil: only Read and Write are called
	c        *conn
	blocking bool
	buf      []byte // backs c.unsent
}

func (w *wire) Write(p []byte) (int, error) {
	if len(w.c.unsent) == 0 {
		w.buf = w.buf[:0]
	}
	sent := len(w.buf) - len(w.c.unsent)
	w.buf = append(w.buf, p...)
	w.c.unsent = w.buf[sent:]
	for w.blocking && len(w.c.unsent) > 0 {
		if err := await(w.c.fd, unix.POLLOUT); err != nil {
			return 0, err
		}
		if err := w.c.flush(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (w *wire) Read(p []byte) (int, error) {
	if w.blocking {
		if err := await(w.c.fd, unix.POLLIN); err != nil {
			return 0, err
		}
		w.c.readable = true
	}
	return w.c.read(p)
}
