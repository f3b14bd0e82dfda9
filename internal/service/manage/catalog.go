package manage

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

// scanPatience is how long one question may keep the others waiting.
const scanPatience = 5 * time.Second

// Catalog answers what other shorteners' clients ask and no index can: counts,
// numbered pages and arbitrary orders. Such a question may read every link that
// the caller can see, so one runs at a time and for a bounded time. That leaves
// the other cores to redirects, and the other connections to the JSON API.
// A node needs one Catalog, which is safe for concurrent use.
type Catalog struct {
	m    *Manager
	turn chan struct{}
}

// NewCatalog returns a Catalog with the permissions of m.
func NewCatalog(m *Manager) *Catalog { return &Catalog{m: m, turn: make(chan struct{}, 1)} }

// Numbered is a window of a list, with the length of the whole.
type Numbered[T any] struct {
	Items []T
	Total int64
}

// Ping reports whether the database answers. Anybody may ask.
func (k *Catalog) Ping(ctx context.Context) error { return k.m.store.Ping(ctx) }

// scan runs read in its turn.
func (k *Catalog) scan(ctx context.Context, read func(context.Context) error) error {
	busy := errs.Unavailable("other lists and counts are taking all the time there is; try again in a moment")
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return busy
	}
	end := time.Now().Add(scanPatience)
	bounded, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	switch err := read(bounded); {
	case err != nil && !time.Now().Before(end):
		return fmt.Errorf("%w: %w", errs.Unavailable("the database could not go through these links in %s; "+
			"narrow the request, or use /api/links, which pages through any number", scanPatience), err)
	case err != nil && ctx.Err() != nil: // most of its time went on waiting
		return fmt.Errorf("%w: %w", busy, err)
	default:
		return err
	}
}

func checkWindow(w sqldb.Window, maxLimit int) error {
	switch {
	case w.Limit < 0 || w.Limit > maxLimit:
		return errs.Invalid("limit", "must be at most %d; ask for the rest in further pages", maxLimit)
	case w.Offset < 0:
		return errs.Invalid("offset", "must not be negative")
	}
	return nil
}
