package redis

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestServersThatAnnounceAddressesAreVerifiedUnderTheNameInTheURL(t *testing.T) {
	t.Parallel()
	for mode, start := range map[string]func(testing.TB) *servers.TLSRedis{
		"cluster":  servers.OwnTLSRedisCluster,
		"sentinel": servers.OwnTLSRedisSentinel,
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			setup := start(t)
			certificate, err := tls.LoadX509KeyPair(setup.CertificateFile, setup.CertificateFile)
			must(t, err)
			good := Config{URL: setup.URL, RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{certificate}}
			good.RootCAs.AddCert(certificate.Leaf)
			putAndWait(t, startClient(t, good), newValue("abcdefg"))
			if d, err := Diagnose(t.Context(), good); err != nil || d.Mode != mode || d.PubSubErr != nil {
				t.Errorf("Diagnose = %+v, %v", d, err)
			}

			for name, change := range map[string]func(*Config){
				"another name": func(c *Config) {
					c.URL = strings.ReplaceAll(c.URL, "localhost", "127.0.0.1")
				},
				"another authority":     func(c *Config) { c.RootCAs = x509.NewCertPool() },
				"no client certificate": func(c *Config) { c.Certificates = nil },
			} {
				bad := good
				change(&bad)
				if _, err := Diagnose(t.Context(), bad); err == nil {
					t.Errorf("Redis is reached with %s", name)
				}
			}
		})
	}
}

func TestCertificatesWithoutTLSAreRejected(t *testing.T) {
	_, err := newRedisClient(Config{URL: "redis://redis.invalid", Certificates: make([]tls.Certificate, 1)})
	if err == nil || !strings.Contains(err.Error(), "rediss://") {
		t.Errorf("the error is %v; want advice to use rediss://", err)
	}
}
