package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// connect makes sure that the topic exists, and then returns a new client with the extra options.
func (c Config) connect(ctx context.Context, extra ...kgo.Opt) (*kgo.Client, error) {
	if err := c.withClient(ctx, c.ensureTopic); err != nil {
		return nil, fmt.Errorf("topic %s: %w", c.Topic, err)
	}
	return kgo.NewClient(c.clientOptions(extra...)...)
}

// withClient calls use with a client that lasts only for that call, and for at most requestTimeout.
func (c Config) withClient(ctx context.Context, use func(context.Context, *kgo.Client) error) error {
	hook := newConnectErrorHook()
	client, err := kgo.NewClient(c.clientOptions(kgo.WithHooks(hook))...)
	if err != nil {
		return err
	}
	defer client.Close()

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The client ignores ctx while it waits for a broker's handshake. If the broker hangs, only closing the client
	// ends that wait.
	stopClosing := context.AfterFunc(ctx, client.Close)
	defer stopClosing()

	err = use(ctx, client)
	if err != nil && ctx.Err() != nil {
		// In this case err says only that the client was closed, which does not help an operator.
		return hook.unreachableError()
	}
	return err
}

// connectErrorHook keeps the first error in connecting to a broker, which the client's retries would otherwise hide.
type connectErrorHook struct {
	firstErr chan error
}

func newConnectErrorHook() *connectErrorHook {
	return &connectErrorHook{firstErr: make(chan error, 1)}
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (h *connectErrorHook) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err == nil {
		return
	}
	select {
	case h.firstErr <- err:
	default:
	}
}

// unreachableError returns the error for a timeout. It includes the first connection error, if there was one.
func (h *connectErrorHook) unreachableError() error {
	const advice = "check that Kafka runs, and the TLS and SASL settings"
	select {
	case err := <-h.firstErr:
		return fmt.Errorf("no broker answered (%w); %s", err, advice)
	default:
		return errors.New("no broker answered; " + advice)
	}
}
