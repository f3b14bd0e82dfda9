//go:build unix

package servers

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// StartKafka starts a single broker that does not create topics automatically.
// A property such as "num.partitions=4" overrides a default.
func StartKafka(ctx context.Context, properties ...string) (*Server, error) {
	s, err := newServer("kafka", 2) // The second port is for the controller.
	if err != nil {
		return nil, err
	}
	s.args = append([]string{s.ports[1].number()}, properties...)
	s.ping = func(ctx context.Context) error {
		client, err := kgo.NewClient(kgo.SeedBrokers(s.Addr))
		if err != nil {
			return err
		}
		defer client.Close()
		return client.Ping(ctx)
	}
	if err := s.startOrClose(ctx); err != nil {
		return nil, err
	}
	return s, nil
}
