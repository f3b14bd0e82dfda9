//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
)

// SentinelMasterName is the name by which a Sentinel knows its master.
const SentinelMasterName = "atajo"

// A RedisSentinel is a master, its replica, and a Sentinel that promotes the
// replica when the master has been silent for a second. Its methods act on all three.
type RedisSentinel struct {
	group
	// URL names the Sentinel and the master, as go-redis's ParseFailoverURL reads it.
	URL string
	// Master and Replica are named for the roles that they take at every start.
	Master, Replica, Sentinel *RedisServer
}

// StartRedisSentinel returns when a failover would succeed.
func StartRedisSentinel(ctx context.Context) (*RedisSentinel, error) {
	s := &RedisSentinel{}
	if err := s.form(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("set up Redis Sentinel: %w", err), s.Close())
	}
	s.URL = s.Sentinel.URL + "?master_name=" + SentinelMasterName
	return s, nil
}

// AwaitFailover returns when the Sentinel sends its clients to Replica.
func (s *RedisSentinel) AwaitFailover(ctx context.Context) error {
	return s.Sentinel.await(ctx, s.Sentinel.replyHas(s.Replica.ports[0].number(), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", SentinelMasterName))
}

func (s *RedisSentinel) form(ctx context.Context) (err error) {
	if s.Master, err = s.add(ctx, "redis"); err != nil {
		return err
	}
	masterPort := s.Master.ports[0].number()
	if s.Replica, err = s.add(ctx, "redis", "--replicaof", "127.0.0.1", masterPort); err != nil {
		return err
	}
	// A Sentinel that misses the replica at its start looks again only after 10 s.
	if err := s.Replica.await(ctx, s.Replica.replyHas("master_link_status:up", "INFO", "replication")); err != nil {
		return err
	}
	if s.Sentinel, err = s.add(ctx, "sentinel", SentinelMasterName, masterPort); err != nil {
		return err
	}
	return s.Sentinel.await(ctx, s.Sentinel.replyHas("master-link-status ok", "SENTINEL", "REPLICAS", SentinelMasterName))
}

func (s *RedisSentinel) add(ctx context.Context, kind string, args ...string) (*RedisServer, error) {
	r, err := newRedis(kind, 1)
	if err != nil {
		return nil, err
	}
	s.group = append(s.group, r.Server)
	r.args = args
	return r, r.Start(ctx)
}
