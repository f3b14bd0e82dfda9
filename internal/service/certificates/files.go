package certificates

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"atajo/internal/storage/sqldb"
)

// Files is the operator's own certificate, from the files that --tls-cert and --tls-key name.
type Files struct {
	certPath, keyPath string

	current atomic.Pointer[tls.Certificate]
	content sqldb.KeyPair // of the files that current is from
}

// LoadFiles reads a chain of certificates and its key. Both are PEM, and may be in the same file.
func LoadFiles(certPath, keyPath string) (*Files, error) {
	f := &Files{certPath: certPath, keyPath: keyPath}
	if _, err := f.reload(); err != nil {
		return nil, err
	}
	return f, nil
}

// certificate returns the last pair that was valid, or nil if f is.
func (f *Files) certificate() *tls.Certificate {
	if f == nil {
		return nil
	}
	return f.current.Load()
}

// reload reads the files, and reports whether they hold a new pair. It compares their content, because a swapped
// symbolic link or a copy that keeps its time may change nothing else.
func (f *Files) reload() (bool, error) {
	chain, err := os.ReadFile(f.certPath)
	if err != nil {
		return false, fmt.Errorf("--tls-cert: %w", err)
	}
	key, err := os.ReadFile(f.keyPath)
	if err != nil {
		return false, fmt.Errorf("--tls-key: %w", err)
	}
	content := sqldb.KeyPair{Chain: string(chain), PrivateKey: string(key)}
	if content == f.content && f.current.Load() != nil {
		return false, nil
	}
	if !isWholePEM(chain) {
		return false, fmt.Errorf("--tls-cert: %s is not a PEM file, or is cut short", f.certPath)
	}
	pair, err := parseKeyPair(content)
	if err != nil {
		return false, fmt.Errorf("--tls-cert and --tls-key: %s and %s are not a certificate and its key: %w",
			f.certPath, f.keyPath, err)
	}
	f.content = content
	f.current.Store(pair)
	return true, nil
}

// isWholePEM reports whether data has a PEM block, and no unfinished one. Package tls would accept a chain that ends
// in the middle of its second certificate.
func isWholePEM(data []byte) bool {
	blocks := 0
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		blocks++
	}
	return blocks > 0 && blocks == bytes.Count(data, []byte("-----BEGIN"))
}

// watch reloads the files until ctx ends, and calls onReload after each change.
func (f *Files) watch(ctx context.Context, log *slog.Logger, onReload func()) {
	hasWarned := false
	for {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		isNew, err := f.reload()
		if err != nil && !hasWarned {
			log.Warn("could not reload the certificate; keeping the old one", "error", err)
		}
		hasWarned = err != nil
		if isNew {
			log.Info("reloaded the certificate", "path", f.certPath, "expiresAt", f.certificate().Leaf.NotAfter)
			onReload()
		}
	}
}
