package kafka

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	topic = "clicks"
	group = "recorders"
	// patience ends a test that hangs, and says nothing about speed.
	patience = time.Minute
	always   = -1 // as a fault's count
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// cluster is Kafka within the test's process.
type cluster struct {
	*kfake.Cluster
	t      *testing.T
	config Config
}

func newCluster(t *testing.T, options ...kfake.Opt) *cluster {
	t.Helper()
	fake, err := kfake.NewCluster(options...)
	must(t, err)
	t.Cleanup(fake.Close)
	return &cluster{Cluster: fake, t: t, config: Config{Brokers: fake.ListenAddrs(), Topic: topic, Log: slog.New(slog.DiscardHandler)}}
}

// fail answers every request of a kind with err, until the fault is removed.
func (c *cluster) fail(kind kmsg.Key, err *kerr.Error) *kfake.FaultHandle {
	return c.Fault(kfake.Fault{Keys: []kmsg.Key{kind}, Err: err, Count: always})
}

// hang leaves all further requests unanswered.
func (c *cluster) hang() {
	c.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		return nil, nil, true
	})
}

// send delivers the batches with a producer of its own.
func send(t *testing.T, config Config, batches ...string) error {
	p := NewProducer(config)
	defer p.Close()
	return deliver(t, p, batches...)
}

func deliver(t *testing.T, p *Producer, batches ...string) error {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var values [][]byte
	for _, batch := range batches {
		values = append(values, []byte(batch))
	}
	return p.Deliver(ctx, values)
}

func numbered(prefix string, n int) (batches []string) {
	for i := range n {
		batches = append(batches, fmt.Sprint(prefix, i))
	}
	return batches
}

func TestNodesThatStartTogetherCreateTheTopic(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	outcomes := make(chan error, 4)
	for range cap(outcomes) {
		go func() { outcomes <- send(t, c.config, "batch") }()
	}
	for range cap(outcomes) {
		must(t, <-outcomes)
	}
	if got := len(c.PartitionInfos(topic)); got != topicPartitions {
		t.Errorf("the topic has %d partitions; want %d", got, topicPartitions)
	}
}

func TestTopicThatMayNotBeCreatedIsNamedAndThenUsed(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.fail(kmsg.CreateTopics, kerr.TopicAuthorizationFailed)
	p := NewProducer(c.config)
	defer p.Close()
	err := deliver(t, p, "batch")
	if !errors.Is(err, kerr.TopicAuthorizationFailed) || !strings.Contains(err.Error(), "topic clicks: it is missing, and must be created by hand") {
		t.Errorf("Deliver: %v; want the topic, the mend and the broker's reason", err)
	}

	must(t, c.CreateTopic(topic, 1, nil))
	must(t, deliver(t, p, "batch"))
	consume(t, c.config).await("batch")
}

func TestCheckRefusesABrokerThatIsNoAddress(t *testing.T) {
	for broker, valid := range map[string]bool{"kafka.invalid:9092": true, "[::1]:9092": true, "kafka.invalid:port": false, "[::1": false} {
		if err := (Config{Brokers: []string{broker}}).Check(); (err == nil) != valid {
			t.Errorf("Check of %s: %v", broker, err)
		}
	}
}

func TestEachSASLMechanism(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			config := newCluster(t, kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "ana", "sesame")).config
			config.SASL, config.User, config.Password = mechanism, "ana", "sesame"
			must(t, send(t, config, "batch"))
			consume(t, config).await("batch")

			config.Password = "not-sesame"
			err := fmt.Sprint(send(t, config, "batch"))
			if !strings.Contains(err, "SASL") || strings.Contains(err, "sesame") {
				t.Errorf("with a wrong password: %v; want an error that points to SASL, and does not repeat it", err)
			}
			t.Log(err)
		})
	}
}

// selfSigned returns a certificate for both ends on loopback, and a pool that trusts it.
func selfSigned(t *testing.T) ([]tls.Certificate, *x509.CertPool) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(certificate)
	return []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, pool
}

func TestTLSWithAClientCertificate(t *testing.T) {
	t.Parallel()
	certificates, pool := selfSigned(t)
	config := newCluster(t, kfake.TLS(&tls.Config{
		Certificates: certificates, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert,
	})).config
	config.TLS = &tls.Config{RootCAs: pool, Certificates: certificates}
	must(t, send(t, config, "batch"))
	consume(t, config).await("batch")

	for name, broken := range map[string]*tls.Config{
		"untrusted broker": {RootCAs: x509.NewCertPool(), Certificates: certificates},
		"no certificate":   {RootCAs: pool},
		"no TLS":           nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := config
			config.TLS = broken
			err := send(t, config, "batch")
			if !strings.Contains(strings.ToUpper(fmt.Sprint(err)), "TLS") {
				t.Errorf("Deliver: %v; want an error that points to TLS", err)
			}
			t.Log(err)
		})
	}
}

func TestNewTopicHasUpToThreeReplicas(t *testing.T) {
	t.Parallel()
	for brokers, want := range map[int]struct {
		replicas int16
		inSync   string
	}{1: {1, "1"}, 2: {2, "1"}, 3: {3, "2"}, 5: {3, "2"}} {
		c := newCluster(t, kfake.NumBrokers(brokers))
		asked := make(chan kmsg.CreateTopicsRequestTopic, 1)
		c.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			asked <- request.(*kmsg.CreateTopicsRequest).Topics[0]
			return nil, nil, false
		})
		must(t, send(t, c.config, "batch"))
		created, configs := <-asked, map[string]string{}
		for _, config := range created.Configs {
			configs[config.Name] = *config.Value
		}
		if created.ReplicationFactor != want.replicas || configs["min.insync.replicas"] != want.inSync ||
			configs["retention.ms"] != "1209600000" {
			t.Errorf("%d brokers: %d replicas and %v; want %+v and 14 days", brokers, created.ReplicationFactor, configs, want)
		}
	}
}
