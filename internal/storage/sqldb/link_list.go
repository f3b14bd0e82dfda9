package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/link"
)

// LinkQuery selects a page of links. Zero fields select everything.
type LinkQuery struct {
	Owner    int64
	Domain   *int64
	Tag      string
	Search   string // part of the code, target, title or a tag, in any case
	Status   link.Status
	Now      time.Time    // when Status holds
	Policy   *link.Policy // under which it holds; nil for none
	ByClicks bool         // most clicked first, instead of newest first
	After    *Position
	Limit    int
}

// Position is a link's place in the order of a LinkQuery.
type Position struct {
	Rank int64
	ID   int64
}

func (p Position) compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Rank, other.Rank), cmp.Compare(p.ID, other.ID))
}

// PositionOf returns the value of After that continues q behind l.
func (q LinkQuery) PositionOf(l *link.Link) Position {
	if q.ByClicks {
		return Position{Rank: l.Clicks, ID: l.ID}
	}
	return Position{Rank: l.CreatedAt.UnixMilli(), ID: l.ID}
}

// List returns a page of links. Newest first, by owner, tag or domain, a page is
// a range of an index and costs the same at any depth and size. A search, a status
// and the order by clicks take a scan, which may end in ErrScanTooLong or ErrScansBusy.
func (s *LinkStore) List(ctx context.Context, q LinkQuery) (links []*link.Link, err error) {
	q.Policy = cmp.Or(q.Policy, &link.Policy{})
	if (q.Status == link.StatusBlocked && len(q.Policy.Blocked) == 0) || (q.Status == link.StatusSuspended && len(q.Policy.Suspended) == 0) {
		return nil, nil
	}
	err = s.scanning(ctx, func(ctx context.Context, sc *scan) (err error) {
		links, err = sc.links(ctx, q)
		return err
	})
	return links, wrap("list links", err)
}

func (sc *scan) links(ctx context.Context, q LinkQuery) ([]*link.Link, error) {
	ix, sifted := indexFor(q)
	switch {
	case q.ByClicks:
		// Most links are never clicked, so the totals are the shorter way, if they fill the page.
		if q.Owner == 0 && q.Tag == "" && q.Domain == nil && q.Search == "" && (q.After == nil || q.After.Rank > 0) {
			links, err := sc.mostClicked(ctx, q, totalsIndex())
			if err != nil || (len(links) == q.Limit && links[q.Limit-1].Clicks > 0) {
				return links, err
			}
		}
		return sc.mostClicked(ctx, q, ix)
	case sifted:
		return sc.newest(ctx, q, ix)
	default:
		return sc.candidates(ctx, q, stretch{index: ix}, nil)
	}
}

// newest reads stretches until the page is full.
func (sc *scan) newest(ctx context.Context, q LinkQuery, ix index) (links []*link.Link, err error) {
	err = sc.walk(ctx, ix, q.After, func(st stretch) (bool, error) {
		q.After, st.after = st.after, nil // one bound, so that the planner cannot pick the looser
		found, err := sc.matches(ctx, q, st, nil)
		links, q.Limit = append(links, found...), q.Limit-len(found)
		return q.Limit == 0, err
	})
	return links, err
}

// mostClicked reads every stretch, and of each only the links that beat the page so far.
func (sc *scan) mostClicked(ctx context.Context, q LinkQuery, ix index) (links []*link.Link, err error) {
	var toBeat *Position
	err = sc.walk(ctx, ix, nil, func(st stretch) (bool, error) {
		found, err := sc.matches(ctx, q, st, toBeat)
		links = append(links, found...)
		slices.SortFunc(links, func(a, b *link.Link) int { return q.PositionOf(b).compare(q.PositionOf(a)) })
		if len(links) >= q.Limit {
			links, toBeat = links[:q.Limit], new(q.PositionOf(links[q.Limit-1]))
		}
		return false, err
	})
	return links, err
}

// matches returns a page of one stretch. SQL narrows the links down, and the one
// rule for a status decides.
func (sc *scan) matches(ctx context.Context, q LinkQuery, st stretch, toBeat *Position) (links []*link.Link, err error) {
	for wanted := q.Limit; ; q.Limit *= 4 {
		candidates, err := sc.candidates(ctx, q, st, toBeat)
		if err != nil {
			return nil, err
		}
		for _, l := range candidates {
			if q.Status == "" || q.Policy.Status(&l.Route, q.Now) == q.Status {
				links = append(links, l)
			}
		}
		if len(links) >= wanted || len(candidates) < q.Limit {
			return links[:min(len(links), wanted)], nil
		}
		q.After = new(q.PositionOf(candidates[len(candidates)-1]))
	}
}

func (sc *scan) candidates(ctx context.Context, q LinkQuery, st stretch, toBeat *Position) ([]*link.Link, error) {
	w, from, rank := st.where(sc.dialect), st.table, st.rank
	if q.ByClicks {
		// The inner order keeps PostgreSQL on the stretch's index, and SQLite ignores it.
		_, alias, _ := strings.Cut(st.table, " ")
		from = fmt.Sprintf(`(SELECT * FROM %s WHERE %s ORDER BY %s DESC, %s DESC) %s`, st.table, w, rank, st.id, alias)
		w.conditions, rank = nil, st.clicks
	}
	if st.table != linksTable {
		from += fmt.Sprintf(sc.dialect.joinLink, st.id)
		w.add(`NOT l.deleted`)
	}
	w.bound(sc.dialect, rank, st.id, `<`, q.After)
	w.bound(sc.dialect, rank, st.id, `>`, toBeat)
	if q.Domain != nil {
		w.add(`l.domain_id + 0 = %s`, *q.Domain) // the sum keeps planners on the stretch's index
	}
	w.search(*sc.dialect, q.Search)
	switch q.Status {
	case link.StatusActive:
		w.add(`NOT l.disabled AND (l.expires_at IS NULL OR l.expires_at > %s)`, q.Now.UnixMilli())
	case link.StatusExpired:
		w.add(`NOT l.disabled AND l.expires_at <= %s`, q.Now.UnixMilli())
	case link.StatusDisabled:
		w.add(`(l.disabled OR l.locked)`)
	case link.StatusScheduled, link.StatusExhausted:
		w.add(`l.options <> ''`)
	case link.StatusSuspended:
		w.add(`EXISTS (SELECT 1 FROM users s WHERE s.id = l.owner_id + 0 AND s.suspended)`)
	}

	// The sum keeps SQLite from planning the statement anew for each limit.
	query := fmt.Sprintf(`SELECT %s FROM %s %s WHERE %s ORDER BY %s DESC, %s DESC LIMIT %s + 0`,
		linkColumns, from, linkJoins, w, rank, st.id, w.bind(q.Limit))
	return collect(ctx, sc.db, scanLink, query, w.args...)
}
