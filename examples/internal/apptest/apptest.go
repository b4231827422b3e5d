// Package apptest runs an example as its users do: as a process of its own.
package apptest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/pollers"
)

const asMain = "ROUSE_EXAMPLE_AS_MAIN"

// Main is an example's TestMain. It lets the test binary stand in for the
// example, so that the race detector watches the server too.
func Main(m *testing.M, main func()) {
	if os.Getenv(asMain) == "" {
		os.Exit(m.Run())
	}
	main()
}

// Command returns the example's command line, not yet started.
func Command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asMain+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// Start runs the example on a free port. When the test ends, it is sent SIGTERM
// if it is still running, and must exit with status 0.
func Start(t *testing.T, args ...string) *child.Server {
	t.Helper()
	cmd := Command(t, append([]string{"-addr", "127.0.0.1:0"}, args...)...)
	cmd.Cancel = nil // Stop ends it
	s, err := child.Start(cmd)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Stop(20*time.Second)) })
	return s
}

// EachPoller runs test against the example on each poller, side by side.
func EachPoller(t *testing.T, test func(t *testing.T, s *child.Server), args ...string) {
	for _, p := range pollers.All {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			test(t, Start(t, append([]string{"-poller", p.Name}, args...)...))
		})
	}
}

// WriteCertificate writes a new certificate for 127.0.0.1, with its key, to file.
// It returns the configuration of a client that trusts it.
func WriteCertificate(t *testing.T, file string) *tls.Config {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "rouse"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...)
	require.NoError(t, os.WriteFile(file, both, 0o600))
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(both)
	return config
}

var stallReport = regexp.MustCompile(`(?m)^.*a task is blocking its executor.*\n`)

// Complaints returns what s has logged, but for stalls. Those depend on the
// machine's speed, which a test must not.
func Complaints(s *child.Server) string { return stallReport.ReplaceAllString(s.Stderr(), "") }
