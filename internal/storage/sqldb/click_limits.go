package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/link"
)

// spendTimeout is shorter than the timeout of other writes, because a visitor is waiting for the redirect.
const spendTimeout = 2 * time.Second

// ClickLimitStore enforces the maxClicks option. Each link that has the option has a row in link_limits, with the
// number of clicks that are allowed and the number that have been spent.
type ClickLimitStore struct {
	*engine
	spends batcher[*spendRequest]
}

func newClickLimitStore(e *engine) *ClickLimitStore {
	return &ClickLimitStore{engine: e, spends: batcher[*spendRequest]{timeout: spendTimeout}}
}

// spendRequest is one call of Spend, together with its results.
type spendRequest struct {
	route *link.Route

	granted   bool
	exhausted bool
	err       error
}

// Spend takes one of the clicks that a link has left. It reports whether there was one, and whether the link has none
// left as a result. However many nodes ask, no more clicks are granted than the limit allows. After an error the click
// may have been spent all the same.
func (s *ClickLimitStore) Spend(ctx context.Context, route *link.Route) (granted, exhausted bool, err error) {
	request := &spendRequest{route: route}
	key := retryKey{operation: "spend click", id: route.ID}
	deadline := time.Now().Add(spendTimeout)

	err = ErrLocked
	if !s.retries.isBlocked(key) {
		err = request.submit(ctx, &s.spends, s.flushSpends)
	}
	if isLockTimeout(err) {
		err = s.retrySpend(ctx, key, request, deadline)
	}
	if err != nil {
		return false, false, wrap("spend a click", err)
	}
	return request.granted, request.exhausted, nil
}

// submit passes the request through a batcher, and returns its error.
func (r *spendRequest) submit(
	ctx context.Context, b *batcher[*spendRequest], flush func(context.Context, []*spendRequest) error,
) error {
	if err := b.submit(ctx, []*spendRequest{r}, flush); err != nil {
		return err
	}
	return r.err
}

// retrySpend repeats a request whose link has a locked row, until the deadline. It uses a batcher that only this link
// shares, so other links do not wait.
func (s *ClickLimitStore) retrySpend(ctx context.Context, key retryKey, r *spendRequest, deadline time.Time) error {
	queue := s.retries.join(key)
	defer queue.leave()
	flush := func(ctx context.Context, sameLink []*spendRequest) error {
		return queue.try(ctx, func() error { return s.spendForLink(ctx, sameLink) })
	}
	for {
		err := r.submit(ctx, &queue.spends, flush)
		if !errors.Is(err, ErrLocked) || time.Now().After(deadline) {
			return err
		}
	}
}

// flushSpends serves one batch of concurrent calls of Spend, with one update for each link. An error fails only the
// requests for that link.
func (s *ClickLimitStore) flushSpends(ctx context.Context, requests []*spendRequest) error {
	byLink := map[int64][]*spendRequest{}
	for _, request := range requests {
		byLink[request.route.ID] = append(byLink[request.route.ID], request)
	}
	for _, sameLink := range byLink {
		_ = s.spendForLink(ctx, sameLink) // The requests have the error too.
	}
	return nil
}

// spendForLink sets the results of requests that are all for one link, and returns their error.
func (s *ClickLimitStore) spendForLink(ctx context.Context, requests []*spendRequest) error {
	granted, exhausted, err := s.spendUpTo(ctx, requests[0].route, int64(len(requests)))
	for i, request := range requests {
		request.err = err
		request.granted = err == nil && int64(i) < granted
		request.exhausted = request.granted && exhausted
	}
	return err
}

// spendUpTo spends as many of n clicks as the link has left. It returns that number, and whether it took the last one.
func (s *ClickLimitStore) spendUpTo(
	ctx context.Context, route *link.Route, n int64,
) (granted int64, exhausted bool, err error) {
	spent, err := s.spendUnlessLast(ctx, s.writes, route, n)
	if err != nil {
		return 0, false, err
	}
	if spent {
		return n, false, nil
	}
	err = s.withFeedLockOnce(ctx, func(tx *changeTx) (err error) {
		granted, exhausted, err = spendLast(ctx, tx, route, n)
		return err
	})
	return granted, exhausted, err
}

// spendUnlessLast is the fast path, which does not need the feed's lock. It spends n clicks if at least one is left
// afterwards, and reports whether it did.
func (s *ClickLimitStore) spendUnlessLast(ctx context.Context, q querier, route *link.Route, n int64) (bool, error) {
	updated, err := rowsAffected(ctx, q, `
		UPDATE link_limits SET spent = spent + $2
		WHERE link_id = $1 AND spent + $2 < allowed AND `+s.dialect.lockClickLimit, route.ID, n)
	return updated > 0, err
}

// spendLast is the slow path of spendUpTo, for what may be a link's last clicks. It also stores the link as used up, so
// that all nodes learn from the change feed to stop asking.
func spendLast(
	ctx context.Context, tx *changeTx, route *link.Route, n int64,
) (granted int64, exhausted bool, err error) {
	// The update changes nothing, but locks the row against the fast path.
	left, err := scanValue[int64](tx.QueryRowContext(ctx, `
		UPDATE link_limits SET spent = spent WHERE link_id = $1 AND `+tx.dialect.lockClickLimit+`
		RETURNING allowed - spent`, route.ID))
	if errors.Is(err, sql.ErrNoRows) {
		// The limit has been removed since the route was read.
		return n, false, nil
	}
	if err != nil {
		return 0, false, err
	}
	if left <= 0 {
		return 0, false, nil
	}

	granted = min(n, left)
	_, err = tx.ExecContext(ctx, `UPDATE link_limits SET spent = spent + $2 WHERE link_id = $1`, route.ID, granted)
	if err != nil {
		return 0, false, err
	}
	l, err := findLink(ctx, tx, route.Domain, route.Code)
	if err != nil {
		return 0, false, err
	}
	if err := saveEditedLink(ctx, tx, l); err != nil {
		return 0, false, err
	}
	return granted, granted == left, nil
}

// saveClickLimit stores a link's MaxClicks option, and updates the link's Spent and Exhausted from the database. Clicks
// count against a limit from when it is first set. The count survives a change of the limit, but not its removal.
func saveClickLimit(ctx context.Context, tx *changeTx, l *link.Link) error {
	options := l.Opts()
	var (
		spent int64
		err   error
	)
	if options.MaxClicks == 0 {
		_, err = tx.ExecContext(ctx, `DELETE FROM link_limits WHERE link_id = $1 AND `+tx.dialect.lockClickLimit, l.ID)
	} else {
		spent, err = scanValue[int64](tx.QueryRowContext(ctx, `
			INSERT INTO link_limits (link_id, allowed, spent) SELECT $1, $2, $3 WHERE `+tx.dialect.lockClickLimit+`
			ON CONFLICT (link_id) DO UPDATE SET allowed = excluded.allowed RETURNING spent`,
			l.ID, options.MaxClicks, l.Spent))
	}
	if err != nil {
		return wrap("set click limit", err)
	}

	l.Spent = spent
	options.Exhausted = options.MaxClicks > 0 && spent >= options.MaxClicks
	l.SetOptions(options)
	return nil
}

// insertClickLimits stores the click limits of new links.
func insertClickLimits(ctx context.Context, tx *changeTx, links []*link.Link) error {
	var argSets [][]any
	for _, l := range links {
		if maxClicks := l.Opts().MaxClicks; maxClicks > 0 {
			argSets = append(argSets, []any{l.ID, maxClicks, l.Spent})
		}
	}
	_, err := tx.execEach(ctx, `INSERT INTO link_limits (link_id, allowed, spent) VALUES ($1, $2, $3)`, argSets)
	return err
}
