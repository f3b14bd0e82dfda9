//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
)

const (
	clusterMasters = 3
	clusterSlots   = 16384
)

// A RedisCluster is three masters with a third of the slots each, and no
// replicas. Its methods act on all three.
type RedisCluster struct {
	group
	// URL names every node, as go-redis's ParseClusterURL reads it.
	URL   string
	Nodes []*RedisServer
}

// StartRedisCluster returns when every slot is served. It needs Redis 7.
func StartRedisCluster(ctx context.Context) (*RedisCluster, error) {
	c := &RedisCluster{}
	if err := c.form(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("form Redis Cluster: %w", err), c.Close())
	}
	others := url.Values{}
	for _, node := range c.Nodes[1:] {
		others.Add("addr", node.Addr)
	}
	c.URL = c.Nodes[0].URL + "?" + others.Encode()
	return c, nil
}

// Start runs the nodes that are down, and returns when every slot is served.
func (c *RedisCluster) Start(ctx context.Context) error {
	if err := c.group.Start(ctx); err != nil {
		return err
	}
	for _, node := range c.Nodes {
		if err := node.await(ctx, node.replyHas("cluster_state:ok", "CLUSTER", "INFO")); err != nil {
			return err
		}
	}
	return nil
}

func (c *RedisCluster) form(ctx context.Context) error {
	for range clusterMasters {
		if err := c.addNode(ctx); err != nil {
			return err
		}
	}
	return c.Start(ctx)
}

// addNode starts a master, gives it the next slots, and has it meet the others.
func (c *RedisCluster) addNode(ctx context.Context) error {
	node, err := newRedis("redis", 2)
	if err != nil {
		return err
	}
	others, i := c.Nodes, len(c.Nodes)
	c.Nodes, c.group = append(c.Nodes, node), append(c.group, node.Server)
	node.args = []string{"--cluster-enabled", "yes", "--cluster-port", node.ports[1].number()}
	if err := node.Start(ctx); err != nil {
		return err
	}

	commands := [][]any{
		{"CLUSTER", "SET-CONFIG-EPOCH", i + 1},
		{"CLUSTER", "ADDSLOTSRANGE", clusterSlots * i / clusterMasters, clusterSlots*(i+1)/clusterMasters - 1},
	}
	for _, other := range others {
		commands = append(commands, []any{"CLUSTER", "MEET", "127.0.0.1", other.ports[0].number(), other.ports[1].number()})
	}
	for _, command := range commands {
		if _, err := node.Do(ctx, command...); err != nil {
			return fmt.Errorf("%v: %w", command, err)
		}
	}
	return nil
}
