package resolve

import (
	"context"
	"log/slog"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

const (
	// primaryLoads is how many look-ups may run or queue for a connection. More
	// than that would only wait out their deadline, holding memory.
	primaryLoads    = 4096
	primaryPatience = 2 * time.Second

	// A replica has the primary to fall back on, so it gets less of both.
	replicaLoads    = 1024
	replicaPatience = 250 * time.Millisecond
)

// tier is a place to look for links, with a cap on loads and a deadline of its own.
type tier struct {
	lookUp   func(context.Context, link.Key) (link.VersionedRoute, error)
	slots    chan struct{}
	patience time.Duration
	breaker  breaker
}

func newTier(lookUp func(context.Context, link.Key) (link.VersionedRoute, error), loads int, patience time.Duration) *tier {
	return &tier{lookUp: lookUp, slots: make(chan struct{}, loads), patience: patience, breaker: breaker{log: slog.New(slog.DiscardHandler)}}
}

func (t *tier) ask(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	default:
		return link.VersionedRoute{}, errs.Unavailable("too many look-ups are waiting")
	}
	if !t.breaker.admit(t.patience) {
		return link.VersionedRoute{}, errs.Unavailable("the database is not available")
	}
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	found, err := t.lookUp(ctx, key)
	t.breaker.note(err)
	return found, err
}
