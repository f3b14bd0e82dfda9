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
	// URL names the Sentinel and the master, in the format of go-redis's ParseFailoverURL.
	URL string
	// Master and Replica are named for the roles that they start in. A failover
	// does not swap the fields.
	Master, Replica, Sentinel *RedisServer
}

// StartRedisSentinel starts the three servers and waits until a failover would succeed.
func StartRedisSentinel(ctx context.Context) (*RedisSentinel, error) {
	s := &RedisSentinel{}
	if err := s.form(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("set up Redis Sentinel: %w", err), s.Close())
	}
	s.URL = s.Sentinel.URL + "?master_name=" + SentinelMasterName
	return s, nil
}

// AwaitFailover waits until the Sentinel reports Replica as the master.
func (s *RedisSentinel) AwaitFailover(ctx context.Context) error {
	replicaPort := s.Replica.ports[0].number()
	promoted := s.Sentinel.replyHas(replicaPort, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", SentinelMasterName)
	return s.Sentinel.await(ctx, promoted)
}

func (s *RedisSentinel) form(ctx context.Context) error {
	var err error
	s.Master, err = s.add(ctx, "redis")
	if err != nil {
		return err
	}
	masterPort := s.Master.ports[0].number()
	s.Replica, err = s.add(ctx, "redis", "--replicaof", "127.0.0.1", masterPort)
	if err != nil {
		return err
	}
	// Wait for replication before starting the Sentinel. If it does not find the
	// replica at its start, it looks again only after 10 seconds.
	replicating := s.Replica.replyHas("master_link_status:up", "INFO", "replication")
	if err := s.Replica.await(ctx, replicating); err != nil {
		return err
	}
	s.Sentinel, err = s.add(ctx, "sentinel", SentinelMasterName, masterPort)
	if err != nil {
		return err
	}
	knowsReplica := s.Sentinel.replyHas("master-link-status ok", "SENTINEL", "REPLICAS", SentinelMasterName)
	return s.Sentinel.await(ctx, knowsReplica)
}

// add starts one more server. It joins the group first, so that Close cleans it
// up even if it fails to start.
func (s *RedisSentinel) add(ctx context.Context, kind string, args ...string) (*RedisServer, error) {
	r, err := newRedis(kind, 1)
	if err != nil {
		return nil, err
	}
	s.group = append(s.group, r.Server)
	r.args = args
	return r, r.Start(ctx)
}
