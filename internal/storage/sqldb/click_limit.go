package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/link"
)

// ClickLimitStore counts visits against the maxClicks of links.
type ClickLimitStore struct {
	*engine
	spends batcher[*spend]
}

func newClickLimitStore(e *engine) *ClickLimitStore {
	return &ClickLimitStore{engine: e, spends: batcher[*spend]{timeout: spendPatience}}
}

// spendPatience is short, because a visitor waits.
const spendPatience = 2 * time.Second

// spend is a visit that wants one of a link's clicks.
type spend struct {
	route         *link.Route
	granted, last bool
	err           error
}

// Spend takes one of the clicks that a limited link has left, and reports
// whether there was one, and whether it was the last. However many nodes ask, no
// more are granted than the limit. After an error the click may be spent.
func (s *ClickLimitStore) Spend(ctx context.Context, route *link.Route) (granted, last bool, err error) {
	visit := &spend{route: route}
	if err := s.spends.submit(ctx, []*spend{visit}, s.spendAll); err != nil {
		return false, false, wrap("spend a click", err)
	}
	return visit.granted, visit.last, wrap("spend a click", visit.err)
}

func (s *ClickLimitStore) spendAll(ctx context.Context, visits []*spend) error {
	byLink := map[int64][]*spend{}
	for _, v := range visits {
		byLink[v.route.ID] = append(byLink[v.route.ID], v)
	}
	for _, same := range byLink {
		granted, usedUp, err := s.spendSome(ctx, same[0].route, int64(len(same)))
		for i, v := range same {
			v.granted, v.err = err == nil && int64(i) < granted, err
			v.last = v.granted && usedUp
		}
	}
	return nil
}

// spendSome returns how many of n clicks it could spend, and whether that used the link up.
func (s *ClickLimitStore) spendSome(ctx context.Context, route *link.Route, n int64) (granted int64, usedUp bool, err error) {
	spent, err := spendIfPlenty(ctx, s.writes, route, n)
	if spent || err != nil {
		return n, false, err
	}
	err = s.change(ctx, func(tx *changeTx) error {
		granted, usedUp, err = spendLast(ctx, tx, route, n)
		return err
	})
	return granted, usedUp, err
}

// spendIfPlenty spends n clicks if more than that are left, and reports whether it did.
func spendIfPlenty(ctx context.Context, q querier, route *link.Route, n int64) (bool, error) {
	updated, err := affected(ctx, q,
		`UPDATE link_limits SET spent = spent + $2 WHERE link_id = $1 AND spent + $2 < allowed`, route.ID, n)
	return updated > 0, err
}

// spendLast is spendSome for what may be a link's last clicks. The last one
// changes the link, so that all nodes learn to stop asking.
func spendLast(ctx context.Context, tx *changeTx, route *link.Route, n int64) (granted int64, usedUp bool, err error) {
	left, err := scanValue[int64](tx.QueryRowContext(ctx,
		`UPDATE link_limits SET spent = spent WHERE link_id = $1 RETURNING allowed - spent`, route.ID)) // locks the row
	if errors.Is(err, sql.ErrNoRows) { // the limit has just been lifted
		return n, false, nil
	}
	granted = min(n, left)
	if granted <= 0 || err != nil {
		return 0, false, err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE link_limits SET spent = spent + $2 WHERE link_id = $1`, route.ID, granted); err != nil {
		return 0, false, err
	}
	l, err := findLink(ctx, tx, route.Domain, route.Code)
	if err != nil {
		return 0, false, err
	}
	return granted, granted == left, rewriteLink(ctx, tx, l)
}

// setLimit stores a link's MaxClicks, and sets its Spent and UsedUp to match.
// Clicks count against a limit from when it is set, until it is lifted.
func setLimit(ctx context.Context, tx *changeTx, l *link.Link) (err error) {
	o := l.Opts()
	if o.MaxClicks == 0 {
		l.Spent = 0
		_, err = tx.ExecContext(ctx, `DELETE FROM link_limits WHERE link_id = $1`, l.ID)
	} else {
		l.Spent, err = scanValue[int64](tx.QueryRowContext(ctx, `
			INSERT INTO link_limits (link_id, allowed, spent) VALUES ($1, $2, $3)
			ON CONFLICT (link_id) DO UPDATE SET allowed = excluded.allowed RETURNING spent`, l.ID, o.MaxClicks, l.Spent))
	}
	o.UsedUp = o.MaxClicks > 0 && l.Spent >= o.MaxClicks
	l.SetOptions(o)
	return wrap("set click limit", err)
}
