//go:build linux

package harness

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/testutil/servers"
)

// Services are the PostgreSQL, Redis and Kafka servers that the cluster scenarios share.
type Services struct {
	Postgres *servers.PostgresServer
	Redis    *servers.RedisServer
	Kafka    *servers.Server

	placement string // says which cores they run on, for the report
}

// SharedServices returns the run's services, and starts them on the first call. They run on the spare cores, or on the
// load core if there are none. Every call says in the report where they run.
func (h *Harness) SharedServices(ctx context.Context) (*Services, error) {
	if h.services == nil {
		cores := h.SpareCores
		placement := fmt.Sprint("on cores of their own, ", cores)
		if len(cores) == 0 {
			cores = []int{h.LoadCore}
			placement = fmt.Sprintf("beside wrk on core %d, so they and wrk slow each other", h.LoadCore)
		}
		// The field is set first, so that Close stops whichever servers have started if a later one fails.
		h.services = &Services{placement: placement}
		if err := WithGoroutinePinned(cores, func() error { return h.services.start(ctx) }); err != nil {
			return nil, err
		}
	}
	h.Report.Printf("  PostgreSQL, Redis and Kafka run %s.", h.services.placement)
	return h.services, nil
}

func (s *Services) start(ctx context.Context) error {
	var err error
	s.Postgres, err = servers.StartPostgres(ctx, "fsync=on")
	if err != nil {
		return err
	}
	s.Redis, err = servers.StartRedis(ctx, servers.RedisOptions{})
	if err != nil {
		return err
	}
	s.Kafka, err = servers.StartKafka(ctx)
	return err
}

// close stops and removes the servers that have started, even if they are hung. s may be nil.
func (s *Services) close() error {
	if s == nil {
		return nil
	}
	var errs []error
	if s.Kafka != nil {
		errs = append(errs, s.Kafka.Close())
	}
	if s.Redis != nil {
		errs = append(errs, s.Redis.Close())
	}
	if s.Postgres != nil {
		errs = append(errs, s.Postgres.Close())
	}
	return errors.Join(errs...)
}
