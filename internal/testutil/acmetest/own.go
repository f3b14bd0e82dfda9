//go:build unix

package acmetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// The names of the files that WriteOwn writes.
const (
	CertFile = "tls.crt"
	KeyFile  = "tls.key"
)

// WriteOwn writes a self-signed certificate with a life of 90 days, and its key, into a new folder.
func WriteOwn(t testing.TB, expiresAt time.Time, names ...string) (folder string, leaf *x509.Certificate) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Own"},
		DNSNames:  names,
		NotBefore: expiresAt.AddDate(0, 0, -90),
		NotAfter:  expiresAt,
	}
	leafDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)

	folder = t.TempDir()
	for name, block := range map[string]*pem.Block{
		CertFile: {Type: "CERTIFICATE", Bytes: leafDER},
		KeyFile:  {Type: "PRIVATE KEY", Bytes: keyDER},
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), pem.EncodeToMemory(block), 0o600))
	}
	leaf, err = x509.ParseCertificate(leafDER)
	must(t, err)
	return folder, leaf
}
