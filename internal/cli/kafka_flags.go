package cli

import (
	"crypto/tls"
	"errors"
	"regexp"
	"strings"

	"atajo/internal/app"
)

// kafkaFlags are the flags of serve and worker that say how to reach Kafka.
type kafkaFlags struct {
	Brokers []string `name:"kafka" placeholder:"HOST:PORT" help:"Brokers, comma-separated."`
	Topic   string   `name:"kafka-topic" default:"link-clicks" helpkey:"--kafka-topic"`
	Group   string   `name:"kafka-group" placeholder:"NAME" helpkey:"--kafka-group"`

	Compression compression `name:"kafka-compression" helpkey:"--kafka-compression"`

	TLS  bool     `name:"kafka-tls" help:"Connect with TLS."`
	CA   caFile   `name:"kafka-ca" placeholder:"FILE" helpkey:"--kafka-ca"`
	Cert certFile `name:"kafka-cert" placeholder:"FILE" helpkey:"--kafka-cert"`

	SASL     saslMechanism `name:"kafka-sasl" placeholder:"MECHANISM" helpkey:"--kafka-sasl"`
	User     string        `name:"kafka-user" placeholder:"NAME" help:"The SASL user."`
	Password string        `name:"kafka-password" secret:"" placeholder:"PASSWORD" help:"The SASL password."`
}

// compression is the name of a compression codec.
type compression string

// Signature gives kong further tags for a flag of this type.
func (compression) Signature() string {
	return `enum:"none,gzip,snappy,lz4,zstd" default:"snappy"`
}

// saslMechanism is the name of a SASL mechanism, or empty for none.
type saslMechanism string

// Signature gives kong further tags for a flag of this type.
func (saslMechanism) Signature() string {
	return `enum:",plain,scram-sha-256,scram-sha-512" default:""`
}

// config validates the flags and converts them for package app.
func (f kafkaFlags) config() (app.Kafka, error) {
	brokers, err := f.brokerAddresses()
	if err != nil {
		return app.Kafka{}, err
	}
	// This is Kafka's own rule for the name of a topic.
	if !regexp.MustCompile(`^[\w.-]{1,249}$`).MatchString(f.Topic) {
		return app.Kafka{}, errors.New("--kafka-topic: use 1 to 249 letters, digits and . _ -")
	}
	anySASLFlag := f.SASL != "" || f.User != "" || f.Password != ""
	allSASLFlags := f.SASL != "" && f.User != "" && f.Password != ""
	if anySASLFlag && !allSASLFlags {
		return app.Kafka{}, errors.New("--kafka-sasl, --kafka-user and --kafka-password go together; set all three")
	}
	return app.Kafka{
		Brokers:     brokers,
		Topic:       f.Topic,
		Group:       f.Group,
		TLS:         f.tlsConfig(),
		Compression: string(f.Compression),
		SASL:        string(f.SASL),
		User:        f.User,
		Password:    f.Password,
	}, nil
}

// brokerAddresses returns the brokers without surrounding space, and leaves out empty ones.
func (f kafkaFlags) brokerAddresses() ([]string, error) {
	var addresses []string
	for _, broker := range f.Brokers {
		if strings.Contains(broker, "/") {
			return nil, errors.New("--kafka: write each broker as HOST:PORT, without a scheme")
		}
		address := strings.TrimSpace(broker)
		if address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

// tlsConfig returns nil if no flag asks for TLS or implies it.
func (f kafkaFlags) tlsConfig() *tls.Config {
	if !f.TLS && f.CA.pool == nil && f.Cert.certificates == nil {
		return nil
	}
	return &tls.Config{RootCAs: f.CA.pool, Certificates: f.Cert.certificates}
}
