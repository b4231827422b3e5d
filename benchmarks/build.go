//go:build linux

package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	_ "embed"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed internal/probe/probe.go
var probe []byte

// binDir keeps the programs between runs, to save linking them again.
const binDir = "results/bin"

func binary(dir string) string {
	if filepath.IsAbs(dir) { // it is the baseline's
		return filepath.Join(binDir, "old-"+filepath.Base(dir))
	}
	return filepath.Join(binDir, filepath.Base(dir))
}

// build compiles the main package in dir, with the probe if it is a server.
// Each library gets a program of its own, so none pays for another's start-up.
func (h *harness) build(dir, tags string, isServer bool) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	args := []string{"build", "-C", dir, "-buildvcs=false", "-tags", tags, "-o", filepath.Join(root, binary(dir))}
	if isServer {
		source, overlay := filepath.Join(h.temp, "probe.go"), filepath.Join(h.temp, "overlay.json")
		if err := os.WriteFile(source, bytes.Replace(probe, []byte("\npackage probe"), []byte("\npackage main"), 1), 0o600); err != nil {
			return err
		}
		abs, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		text, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(abs, "zz_probe.go"): source}})
		if err != nil {
			return err
		}
		if err := os.WriteFile(overlay, text, 0o600); err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s, from the benchmarks folder: %w\n%s", dir, err, out)
	}
	return nil
}

// writeCertificate writes a self-signed certificate for localhost, and its key.
func writeCertificate(file string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().AddDate(0, 1, 0)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...), 0o600)
}
