package web

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/rouse-rt/rouse/core/stream"
)

// loadTLS returns nil if the flags ask for no TLS.
func loadTLS(ctx context.Context) (*tls.Config, error) {
	if *certFile == "" && *keyFile == "" {
		signal.Ignore(syscall.SIGHUP) // there is nothing to reload
		return nil, nil
	}
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		cert, err := tls.LoadX509KeyPair(*certFile, *keyFile)
		if err == nil {
			current.Store(&cert)
		}
		return err
	}
	if err := load(); err != nil {
		return nil, fmt.Errorf("TLS needs -cert and -key: %w", err)
	}
	onSignal(ctx, syscall.SIGHUP, func() {
		if err := load(); err != nil {
			log.Print("keeping the old certificate: ", err)
		}
	})
	config := &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current.Load(), nil }}
	if *stockTLS {
		return config, nil
	}
	return stream.Compact(config), nil
}

// onSignal calls f for each sig, until ctx ends.
func onSignal(ctx context.Context, sig os.Signal, f func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, sig)
	go func() {
		for {
			select {
			case <-signals:
				f()
			case <-ctx.Done():
				return
			}
		}
	}()
}
