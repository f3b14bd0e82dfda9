//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// clusterHost is the default domain of every node.
	clusterHost = "localhost"
	// settlePatience covers a Kafka consumer's return to its group.
	settlePatience = 30 * time.Second
	// freshFeed is the age, in seconds, of a change feed that is being followed.
	freshFeed = 0.5
)

// A node is an Atajo on PostgreSQL.
type node struct {
	*atajo
	hasRedis bool
}

// startNode returns a ready node on the server core. redisURL may be empty.
func (l *lab) startNode(ctx context.Context, name, databaseURL, redisURL string, extra ...string) (*node, error) {
	args := []string{"--base-url", "http://" + clusterHost, "--database", databaseURL}
	if redisURL != "" {
		args = append(args, "--redis", redisURL)
	}
	a, err := l.startAtajo(ctx, append(args, extra...)...)
	if err != nil {
		return nil, err
	}
	a.name, a.host = "the "+name+" node", clusterHost
	return &node{atajo: a, hasRedis: redisURL != ""}, nil
}

// driveNode gives a node one turn, between start and stop, and returns when it
// has settled. The sample's CPU time includes recording the turn's clicks.
func (l *lab) driveNode(ctx context.Context, n *node, ld load, t turn, start, stop func() error) (sample, error) {
	before, err := n.lookups(ctx)
	if err != nil {
		return sample{}, err
	}
	result, err := l.replay(ctx, &n.server, ld, t, start, stop)
	if err != nil {
		return sample{}, err
	}
	atStop, err := n.cpuTime()
	if err != nil {
		return sample{}, err
	}
	if err := l.settle(ctx, n); err != nil {
		return sample{}, err
	}
	settled, cpuErr := n.cpuTime()
	after, err := n.lookups(ctx)
	result.deferredCPU, result.lookups = settled-atStop, after.since(before)
	return result, errors.Join(cpuErr, err)
}

// healthy returns a side that plays a load to a node while nothing hangs.
func (l *lab) healthy(ctx context.Context, name string, n *node, ld load) side {
	nothing := func() error { return nil }
	return side{name, func(t turn) (sample, error) { return l.driveNode(ctx, n, ld, t, nothing, nothing) }}
}

// settle returns once a node is in touch with its services and has recorded its
// clicks, so that one turn leaves nothing to the next. Should patience run out,
// that is a missed target.
func (l *lab) settle(ctx context.Context, n *node) error {
	for deadline := time.Now().Add(settlePatience); ; time.Sleep(100 * time.Millisecond) {
		unsettled, err := n.unsettled(ctx)
		if err != nil || unsettled == "" {
			return err
		}
		if time.Now().After(deadline) {
			l.out.check(n.name+" after a turn", unsettled, fmt.Sprint("settled in ", settlePatience), false)
			return nil
		}
	}
}

// unsettled says what the node is still waiting for, if anything.
func (n *node) unsettled(ctx context.Context) (string, error) {
	var served, dropped, recorded, feedAge, redisUp float64
	series := map[string]*float64{
		servedSeries: &served, droppedSeries: &dropped, recordedSeries: &recorded,
		"atajo_feed_age_seconds": &feedAge,
	}
	if n.hasRedis {
		series["atajo_redis_up"] = &redisUp
	}
	switch err := n.metrics(ctx, series); {
	case err != nil:
		return "", err
	case n.hasRedis && redisUp == 0:
		return "without Redis", nil
	case feedAge > freshFeed:
		return "without the change feed", nil
	case recorded+dropped < served:
		return fmt.Sprintf("%.0f clicks behind", served-recorded-dropped), nil
	}
	return "", nil
}
