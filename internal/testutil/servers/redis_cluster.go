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
	// URL lists every node, in the format of go-redis's ParseClusterURL.
	URL   string
	Nodes []*RedisServer
}

// StartRedisCluster starts a cluster and waits until every slot is served. It needs Redis 7.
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

// Start restarts the nodes that are down, and waits until every slot is served.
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

// addNode starts a master, assigns it the next range of slots, and introduces it
// to the existing nodes.
func (c *RedisCluster) addNode(ctx context.Context) error {
	node, err := newRedis("redis", 2)
	if err != nil {
		return err
	}
	others := c.Nodes
	index := len(others)
	c.Nodes = append(c.Nodes, node)
	c.group = append(c.group, node.Server)
	node.args = []string{"--cluster-enabled", "yes", "--cluster-port", node.ports[1].number()}
	if err := node.Start(ctx); err != nil {
		return err
	}

	firstSlot := clusterSlots * index / clusterMasters
	lastSlot := clusterSlots*(index+1)/clusterMasters - 1
	commands := [][]any{
		{"CLUSTER", "SET-CONFIG-EPOCH", index + 1},
		{"CLUSTER", "ADDSLOTSRANGE", firstSlot, lastSlot},
	}
	for _, other := range others {
		clientPort := other.ports[0].number()
		busPort := other.ports[1].number()
		commands = append(commands, []any{"CLUSTER", "MEET", "127.0.0.1", clientPort, busPort})
	}
	for _, command := range commands {
		if _, err := node.Do(ctx, command...); err != nil {
			return fmt.Errorf("%v: %w", command, err)
		}
	}
	return nil
}
