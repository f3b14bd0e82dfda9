package kafka

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func TestCheckRejectsMalformedBrokerAddresses(t *testing.T) {
	for broker, valid := range map[string]bool{
		"kafka.invalid:9092": true,
		"[::1]:9092":         true,
		"kafka.invalid:port": false,
		"[::1":               false,
	} {
		err := Config{Brokers: []string{broker}}.Check()
		if (err == nil) != valid {
			t.Errorf("Check of %s: %v", broker, err)
		}
	}
}

func TestEachSASLMechanismAcceptsOnlyTheRightPassword(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			user := kfake.Superuser(strings.ToUpper(mechanism), "ana", "sesame")
			config := newFakeCluster(t, kfake.EnableSASL(), user).config
			config.SASL = mechanism
			config.User = "ana"
			config.Password = "sesame"
			must(t, produce(t, config, "batch"))
			startConsumer(t, config).await("batch")

			config.Password = "not-sesame"
			message := fmt.Sprint(produce(t, config, "batch"))
			if !strings.Contains(message, "SASL") || strings.Contains(message, "sesame") {
				t.Errorf("with a wrong password: %s; want an error that names SASL but not the password", message)
			}
			t.Log(message)
		})
	}
}

// selfSigned returns a certificate for 127.0.0.1 that both broker and client can use, and a pool that trusts it.
func selfSigned(t *testing.T) ([]tls.Certificate, *x509.CertPool) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		NotAfter:    time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(certificate)
	return []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, pool
}

func TestMutualTLSWorksAndItsFailuresNameTLS(t *testing.T) {
	t.Parallel()
	certificates, pool := selfSigned(t)
	config := newFakeCluster(t, kfake.TLS(&tls.Config{
		Certificates: certificates,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	})).config
	config.TLS = &tls.Config{RootCAs: pool, Certificates: certificates}
	must(t, produce(t, config, "batch"))
	startConsumer(t, config).await("batch")

	for name, broken := range map[string]*tls.Config{
		"untrusted broker": {RootCAs: x509.NewCertPool(), Certificates: certificates},
		"no certificate":   {RootCAs: pool},
		"no TLS":           nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := config
			config.TLS = broken
			err := produce(t, config, "batch")
			if !strings.Contains(strings.ToUpper(fmt.Sprint(err)), "TLS") {
				t.Errorf("Deliver: %v; want an error that points to TLS", err)
			}
			t.Log(err)
		})
	}
}
