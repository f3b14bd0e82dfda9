// Package kafka carries click batches through a Kafka topic, from the nodes that serve redirects to the processes
// that record clicks.
//
// A [Producer] sends each batch as one message, or in parts if it is too large. A [Consumer] passes the messages to
// a sink, and commits their offsets only afterwards. Delivery is therefore at least once, and the sink must ignore
// duplicates. Both ends create the topic if it is missing, and replace their client after an error that it cannot
// recover from.
package kafka

import (
	"context"
	"crypto/tls"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const (
	requestTimeout = 5 * time.Second
	// metadataMinAge is the shortest time between two refreshes of a client's view of the cluster.
	metadataMinAge = 250 * time.Millisecond
	// instanceHeader is the key of the message header that holds the producer's Config.Instance.
	instanceHeader = "atajo-instance"
)

// Config holds the settings that a Producer and a Consumer share.
type Config struct {
	Brokers []string
	Topic   string
	TLS     *tls.Config // nil for plaintext connections
	// Compression is what a Producer uses: "none", "gzip", "snappy", "lz4" or "zstd". The default is "snappy".
	Compression string

	// SASL is the mechanism: "plain", "scram-sha-256", "scram-sha-512", or empty for no authentication.
	SASL     string
	User     string
	Password string

	// Instance identifies this copy of the database. A Producer puts it in every message, because copies of one
	// database, such as production and staging, may share a topic.
	Instance string
	// IgnoreInstance reports whether a Consumer must skip the messages of another instance. If it is nil, no
	// message is skipped.
	IgnoreInstance func(ctx context.Context, instance string) (bool, error)

	// DeadLetter receives each batch that a Producer cannot make small enough for the topic.
	DeadLetter func(batch []byte, reason error)
	// Now reads the clock that all nodes share, for the timestamps of messages. If it is nil, the local one is used.
	Now func(ctx context.Context) (time.Time, error)

	Log *slog.Logger
}

// Check returns an error if the Config can never work, such as for a malformed address. It contacts no broker.
func (c Config) Check() error { return kgo.ValidateOpts(c.clientOptions()...) }

// clientOptions returns the options that every client needs, followed by extra.
func (c Config) clientOptions(extra ...kgo.Opt) []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.ClientID("atajo"),
		kgo.DialTimeout(requestTimeout),
		kgo.RequestTimeoutOverhead(requestTimeout),
		kgo.MetadataMinAge(metadataMinAge),
	}
	if c.TLS != nil {
		options = append(options, kgo.DialTLSConfig(c.TLS))
	}
	switch c.SASL {
	case "plain":
		options = append(options, kgo.SASL(plain.Auth{User: c.User, Pass: c.Password}.AsMechanism()))
	case "scram-sha-256":
		options = append(options, kgo.SASL(scram.Auth{User: c.User, Pass: c.Password}.AsSha256Mechanism()))
	case "scram-sha-512":
		options = append(options, kgo.SASL(scram.Auth{User: c.User, Pass: c.Password}.AsSha512Mechanism()))
	}
	return append(options, extra...)
}
