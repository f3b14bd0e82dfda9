//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/testutil/servers"
)

// services are the servers that the cluster's sections share.
type services struct {
	postgres *servers.PostgresServer
	redis    *servers.RedisServer
	kafka    *servers.Server
	where    string // their cores, in words
}

// sharedServices returns the lab's services, and starts them for the first
// caller. It tells the report where they run.
func (l *lab) sharedServices(ctx context.Context) (*services, error) {
	if l.services == nil {
		cores, where := l.spareCores, fmt.Sprint("on cores of their own, ", l.spareCores)
		if len(cores) == 0 {
			cores, where = []int{l.loadCore}, fmt.Sprintf("beside wrk on core %d, so they and wrk slow each other", l.loadCore)
		}
		l.services = &services{where: where}
		if err := onCores(cores, func() error { return l.services.start(ctx) }); err != nil {
			return nil, err
		}
	}
	l.out.printf("  PostgreSQL, Redis and Kafka run %s.", l.services.where)
	return l.services, nil
}

func (s *services) start(ctx context.Context) (err error) {
	if s.postgres, err = servers.StartPostgres(ctx, "fsync=on"); err != nil {
		return err
	}
	if s.redis, err = servers.StartRedis(ctx, servers.RedisOptions{}); err != nil {
		return err
	}
	s.kafka, err = servers.StartKafka(ctx)
	return err
}

// close removes whichever servers started, hung or not. s may be nil.
func (s *services) close() (err error) {
	if s == nil {
		return nil
	}
	if s.kafka != nil {
		err = s.kafka.Close()
	}
	if s.redis != nil {
		err = errors.Join(err, s.redis.Close())
	}
	if s.postgres != nil {
		err = errors.Join(err, s.postgres.Close())
	}
	return err
}
