// Package kafka is the pipe that carries click batches from nodes to whoever
// records them. It delivers each batch at least once.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const (
	requestPatience = 5 * time.Second
	// instanceHeader holds Config.Instance in each message.
	instanceHeader = "atajo-instance"
)

// Config says how to reach the topic.
type Config struct {
	Brokers []string
	Topic   string
	TLS     *tls.Config // nil for none

	SASL           string // plain, scram-sha-256, scram-sha-512, or empty for none
	User, Password string

	// Instance names the copy of the database that produced batches are for.
	Instance string
	// IgnoreInstance reports whether a consumer must pass over the batches of
	// another instance. It may be nil.
	IgnoreInstance func(ctx context.Context, instance string) (bool, error)

	Log *slog.Logger
}

func (c Config) options(more ...kgo.Opt) []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.ClientID("atajo"),
		kgo.DialTimeout(requestPatience),
		kgo.RequestTimeoutOverhead(requestPatience),
		kgo.MetadataMinAge(250 * time.Millisecond),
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
	return append(options, more...)
}

// Check refuses a Config that could never work. It contacts no broker.
func (c Config) Check() error { return kgo.ValidateOpts(c.options()...) }

// connect returns a client once the topic exists.
func (c Config) connect(ctx context.Context, more ...kgo.Opt) (*kgo.Client, error) {
	failure := make(firstFailure, 1)
	admin, err := kgo.NewClient(c.options(kgo.WithHooks(failure))...)
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	// A hung broker's greeting is awaited without regard to ctx.
	defer context.AfterFunc(ctx, admin.Close)()
	if err := c.ensureTopic(ctx, admin); err != nil {
		if ctx.Err() != nil { // err only says that the client was closed
			err = failure.explain()
		}
		return nil, fmt.Errorf("topic %s: %w", c.Topic, err)
	}
	return kgo.NewClient(c.options(more...)...)
}

// firstFailure keeps the first error of a connection, which the client's retries would hide.
type firstFailure chan error

func (f firstFailure) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		select {
		case f <- err:
		default:
		}
	}
}

func (f firstFailure) explain() error {
	const advice = "check that Kafka runs, and the TLS and SASL settings"
	select {
	case err := <-f:
		return fmt.Errorf("no broker answered (%w); %s", err, advice)
	default:
		return errors.New("no broker answered; " + advice)
	}
}
