package resolve

import (
	"context"
	"time"

	"atajo/internal/link"
)

const (
	// primaryLoads is how many look-ups may run or queue for a connection. More
	// than that would only wait out their deadline, holding memory.
	primaryLoads    = 4096
	primaryPatience = 2 * time.Second
)

// tier is a place to look for links, with a cap on loads and a deadline of its own.
type tier struct {
	lookUp   func(context.Context, link.Key) (link.Stamped, error)
	slots    chan struct{}
	patience time.Duration
}

func newTier(lookUp func(context.Context, link.Key) (link.Stamped, error), loads int, patience time.Duration) *tier {
	return &tier{lookUp: lookUp, slots: make(chan struct{}, loads), patience: patience}
}

func (t *tier) ask(ctx context.Context, key link.Key) (link.Stamped, error) {
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	default:
		return link.Stamped{}, link.Unavailable("too many look-ups are waiting")
	}
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	return t.lookUp(ctx, key)
}
