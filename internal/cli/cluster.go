package cli

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"atajo/internal/app"
)

// postgresURL is not set if it is empty.
type postgresURL string

func (u *postgresURL) UnmarshalText(text []byte) error {
	*u = postgresURL(text)
	if scheme, _, _ := strings.Cut(string(text), "://"); len(text) > 0 && scheme != "postgres" && scheme != "postgresql" {
		return errors.New("not a PostgreSQL URL; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	return nil
}

// partitions is 0 for none.
type partitions int

// Validate is called by the parser.
func (p partitions) Validate() error {
	if p < 0 || p > 1024 {
		return errors.New("must be from 0 to 1024")
	}
	return nil
}

// authorities are the certificates in a PEM file. Not set, they are the system's.
type authorities struct{ pool *x509.CertPool }

func (a *authorities) UnmarshalText(path []byte) error {
	if len(path) == 0 {
		return nil
	}
	pem, err := os.ReadFile(string(path))
	if err != nil {
		return err
	}
	if a.pool = x509.NewCertPool(); !a.pool.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", path)
	}
	return nil
}

type redisFlags struct {
	Redis         string        `group:"Redis" placeholder:"URL" help:"A redis:// or rediss:// URL. Add ?cluster=true for a cluster, or ?master_name=NAME for Sentinel."`
	RedisCA       authorities   `group:"Redis" name:"redis-ca" placeholder:"FILE" help:"The authorities to trust for rediss://, instead of the system's."`
	RedisPatience time.Duration `group:"Redis" default:"10ms" help:"How long a visit waits for Redis before it asks the database."`
}

func (f redisFlags) redis() app.Redis {
	return app.Redis{URL: f.Redis, RootCAs: f.RedisCA.pool, Patience: f.RedisPatience}
}

type kafkaFlags struct {
	Kafka         []string    `group:"Kafka" placeholder:"HOST:PORT" help:"Brokers, comma-separated."`
	KafkaTopic    string      `group:"Kafka" default:"link-clicks" help:"The topic of clicks. It is created if it is missing."`
	KafkaGroup    string      `group:"Kafka" placeholder:"NAME" help:"The consumer group; atajo- and an ID of this copy of the database, unless set."`
	KafkaTLS      bool        `group:"Kafka" name:"kafka-tls" help:"Connect with TLS."`
	KafkaCA       authorities `group:"Kafka" name:"kafka-ca" placeholder:"FILE" help:"The authorities to trust, instead of the system's. Implies TLS."`
	KafkaCert     string      `group:"Kafka" placeholder:"FILE" help:"A PEM file with a client certificate and its key. Implies TLS."`
	KafkaSASL     string      `group:"Kafka" name:"kafka-sasl" enum:",plain,scram-sha-256,scram-sha-512" default:"" placeholder:"MECHANISM" help:"plain, scram-sha-256 or scram-sha-512."`
	KafkaUser     string      `group:"Kafka" placeholder:"NAME" help:"The SASL user."`
	KafkaPassword string      `group:"Kafka" placeholder:"PASSWORD" help:"The SASL password."`
}

func (f kafkaFlags) kafka() (app.Kafka, error) {
	k := app.Kafka{Topic: f.KafkaTopic, Group: f.KafkaGroup, SASL: f.KafkaSASL, User: f.KafkaUser, Password: f.KafkaPassword}
	for _, broker := range f.Kafka {
		if strings.Contains(broker, "/") {
			return k, errors.New("--kafka: write each broker as HOST:PORT, without a scheme")
		}
		if broker = strings.TrimSpace(broker); broker != "" {
			k.Brokers = append(k.Brokers, broker)
		}
	}
	switch {
	case !regexp.MustCompile(`^[\w.-]{1,249}$`).MatchString(k.Topic):
		return k, errors.New("--kafka-topic: use 1 to 249 letters, digits and . _ -")
	case (k.SASL == "") != (k.User == "") || (k.SASL == "") != (k.Password == ""):
		return k, errors.New("--kafka-sasl, --kafka-user and --kafka-password go together; set all three")
	}

	if f.KafkaTLS || f.KafkaCA.pool != nil || f.KafkaCert != "" {
		k.TLS = &tls.Config{RootCAs: f.KafkaCA.pool}
	}
	if f.KafkaCert != "" {
		certificate, err := tls.LoadX509KeyPair(f.KafkaCert, f.KafkaCert)
		if err != nil {
			return k, fmt.Errorf("--kafka-cert: %w", err)
		}
		k.TLS.Certificates = []tls.Certificate{certificate}
	}
	return k, nil
}
