//go:build go1.27

package stream_test

import (
	"bytes"
	"crypto/tls"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core"
)

func TestCompactStoresEachLocalCertificateOnceAndLetsItGo(t *testing.T) {
	var stored []weak.Pointer[byte]
	inBubble(t, func(t *testing.T, co *core.Co) {
		for range 2 {
			client, server := compactConfigs(t)
			original := server.Certificates[0]
			server.Certificates = nil
			server.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				fresh := original
				fresh.Certificate = [][]byte{bytes.Clone(original.Certificate[0])}
				return &fresh, nil
			}
			_, first := greet(t, co, client, server)
			_, second := greet(t, co, client, server)
			chain := first.ConnectionState().LocalCertificate
			assert.True(t, first.IsCompact())
			assert.Equal(t, original.Certificate, chain)
			assert.Same(t, &chain[0][0], &second.ConnectionState().LocalCertificate[0][0])
			stored = append(stored, weak.Make(&chain[0][0]))
		}
		await(t, co, core.Sleep(time.Minute)) // the expiry of keys holds connections
	})
	assert.Eventually(t, func() bool {
		runtime.GC()
		return stored[0].Value() == nil && stored[1].Value() == nil
	}, 20*time.Second, time.Millisecond)
}
