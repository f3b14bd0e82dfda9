package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
)

// maxSortedMakers is the most makers that a list sorts in place of reading them in the order of an index.
const maxSortedMakers = 10_000

// ErrNoMaker means that no link has a hash, and that no refusal does.
var ErrNoMaker = errs.NotFound(
	"there is no such maker; one is forgotten with its last link, or after --maker-retention")

// MakerStore reads and refuses the makers of anonymous links. link_makers.go has the rules for its tables.
type MakerStore struct {
	*engine
}

// Maker is an address from which anonymous links were made. Its figures cover the links that still have its hash.
type Maker struct {
	Hash                    string
	Links                   int64
	FirstLinkAt, LastLinkAt time.Time // zero if it has no links
	RefusedUntil            time.Time // zero unless it is refused

	// Position is the maker's place in a list.
	Position MakerPosition
}

// Refused reports whether the maker could create no link when it was read.
func (m Maker) Refused() bool { return !m.RefusedUntil.IsZero() }

// MakerPosition is a maker's place in either order of a MakerQuery. It also counts links whose hash is due.
type MakerPosition struct {
	Links      int64  `json:"n"`
	LastLinkAt int64  `json:"t"`
	Hash       string `json:"h"`
}

// MakerQuery asks for one page of makers.
type MakerQuery struct {
	ActiveSince time.Time // leaves out the makers whose last link is older
	Refused     *bool     // nil for all

	ByLastLink bool // the latest link first, instead of the most links first
	Reverse    bool
	After      *MakerPosition // nil for the first page
	Limit      int
}

// selectMakers returns a query for the makers that are not forgotten and meet the conditions. scanMaker reads its rows.
func selectMakers(w *where) string {
	now := `CAST(` + w.bind(time.Now().UnixMilli()) + ` AS BIGINT)`
	due := `(` + now + ` - ` + makerRetention + `)`
	return fmt.Sprintf(`
		SELECT a.maker, a.links, a.last_link_at, CASE WHEN a.refused_until > %[1]s THEN a.refused_until END,
			(SELECT COUNT(*) FROM link_makers WHERE maker = a.maker AND created_at <= %[2]s),
			(SELECT MIN(created_at) FROM link_makers WHERE maker = a.maker AND created_at > %[2]s)
		FROM makers a WHERE (a.last_link_at + 0 > %[2]s OR a.refused_until + 0 > %[1]s) AND %[3]s`, now, due, w)
}

func scanMaker(row scanner) (Maker, error) {
	var (
		p                         MakerPosition
		refusedUntil, firstLinkAt sql.NullInt64
		dueLinks                  int64
	)
	err := row.Scan(&p.Hash, &p.Links, &p.LastLinkAt, &refusedUntil, &dueLinks, &firstLinkAt)
	return Maker{
		Hash:         p.Hash,
		Links:        p.Links - dueLinks,
		FirstLinkAt:  timeFromMillis(firstLinkAt),
		LastLinkAt:   timeFromMillis(sql.NullInt64{Int64: p.LastLinkAt, Valid: firstLinkAt.Valid}),
		RefusedUntil: timeFromMillis(refusedUntil),
		Position:     p,
	}, err
}

// areFewActive reports whether at most maxSortedMakers have made a link since a time.
func (s *MakerStore) areFewActive(ctx context.Context, since time.Time) (bool, error) {
	count, err := scanValue[int](s.reads.QueryRowContext(ctx, `
		SELECT COUNT(*) FROM (SELECT 1 FROM makers WHERE last_link_at >= $1 ORDER BY last_link_at LIMIT $2) active`,
		since.UnixMilli(), maxSortedMakers+1))
	return count <= maxSortedMakers, err
}

// List returns a page of makers. Both orders are those of an index.
func (s *MakerStore) List(ctx context.Context, q MakerQuery) ([]Maker, error) {
	w := &where{}
	links := `a.links`
	if !q.ActiveSince.IsZero() {
		w.add(`a.last_link_at >= %s`, q.ActiveSince.UnixMilli())
		areFew, err := s.areFewActive(ctx, q.ActiveSince)
		if err != nil {
			return nil, wrap("list makers", err)
		}
		if areFew { // They are sorted, since the index by links would have to be read to its end to find them.
			links = `a.links + 0`
		}
	}
	switch {
	case q.Refused == nil:
	case *q.Refused:
		// The planner takes a range with two ends to be narrow, and so reads the few refusals and not all makers.
		w.add(`a.refused_until > %s AND a.refused_until < %s`, time.Now().UnixMilli(), int64(1)<<62)
	default:
		w.add(`COALESCE(a.refused_until, 0) <= %s`, time.Now().UnixMilli())
	}

	d := descending
	if q.Reverse {
		d = ascending
	}
	order := d.orderBy(`a.last_link_at`, `a.maker`)
	if !q.ByLastLink {
		order = links + d.keyword() + `, ` + order
	}
	switch p := q.After; {
	case p == nil:
	case q.ByLastLink:
		w.add(`(a.last_link_at, a.maker) `+d.after()+` (%s, %s)`, p.LastLinkAt, p.Hash)
	default:
		w.add(`(`+links+`, a.last_link_at, a.maker) `+d.after()+` (%s, %s, %s)`, p.Links, p.LastLinkAt, p.Hash)
	}
	query := selectMakers(w) + ` ORDER BY ` + order + ` LIMIT ` + w.bind(q.Limit)
	makers, err := collect(ctx, s.reads, scanMaker, query, w.args...)
	return makers, wrap("list makers", err)
}

// Find returns a maker, or ErrNoMaker.
func (s *MakerStore) Find(ctx context.Context, hash string) (Maker, error) {
	return findMaker(ctx, s.reads, hash)
}

func findMaker(ctx context.Context, q querier, hash string) (Maker, error) {
	w := &where{}
	w.add(`a.maker = %s`, hash)
	query := selectMakers(w)
	found, err := collect(ctx, q, scanMaker, query, w.args...)
	switch {
	case err != nil:
		return Maker{}, wrap("read maker", err)
	case len(found) == 0:
		return Maker{}, ErrNoMaker
	default:
		return found[0], nil
	}
}

// CheckRefusal returns link.MakerRefused if a maker is refused. LinkStore.Create checks that again.
func (s *MakerStore) CheckRefusal(ctx context.Context, hash string) error {
	return checkRefusal(ctx, s.reads, hash)
}

// SetRefusal refuses a maker until the time that choose returns for it, or lifts its refusal if that is zero. It
// returns the maker as it is then. No create of a refused maker commits after SetRefusal has returned.
func (s *MakerStore) SetRefusal(
	ctx context.Context, by audit.Actor, hash string, choose func(Maker) time.Time,
) (Maker, error) {
	var maker Maker
	err := s.withFeedLock(ctx, retryKey{operation: "refuse maker", name: hash}, func(tx *changeTx) (err error) {
		maker, err = findMaker(ctx, tx, hash)
		if err != nil {
			return err
		}
		before := maker.RefusedUntil
		maker.RefusedUntil = choose(maker)
		if maker.RefusedUntil.Equal(before) {
			return nil
		}
		_, err = tx.ExecContext(ctx,
			`UPDATE makers SET refused_until = $2 WHERE maker = $1`, hash, millisOrNull(maker.RefusedUntil))
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx,
			`DELETE FROM makers WHERE maker = $1 AND links = 0 AND refused_until IS NULL`, hash)
		if err != nil {
			return err
		}
		return appendEvents(ctx, tx.transaction, audit.RefusalEvent(by, hash, before, maker.RefusedUntil))
	})
	if err == nil && maker.Links == 0 {
		s.eraser.request()
	}
	return maker, wrap("refuse maker", err)
}

// Prune deletes some of the hashes that are due and of the refusals that have ended, and reports whether it found any.
// If there is none, it writes nothing.
func (s *MakerStore) Prune(ctx context.Context) (found bool, err error) {
	const (
		dueLinks = `SELECT link_id FROM link_makers WHERE created_at <= $1 - ` + makerRetention + `
			ORDER BY created_at`
		endedRefusals = `SELECT maker FROM makers WHERE refused_until <= $1 ORDER BY refused_until`
	)
	now := time.Now().UnixMilli()
	found, err = scanValue[bool](s.reads.QueryRowContext(ctx,
		`SELECT (`+dueLinks+` LIMIT 1) IS NOT NULL OR (`+endedRefusals+` LIMIT 1) IS NOT NULL`, now))
	if err != nil || !found {
		return false, wrap("prune makers", err)
	}

	step := fmt.Sprintf(` LIMIT %d%s`, maxStepLinks, s.dialect.skipLocked)
	var changed int64
	err = s.withFeedLockOnce(ctx, func(tx *changeTx) error {
		var err error
		changed, err = rowsAffected(ctx, tx, `DELETE FROM link_makers WHERE link_id IN (`+dueLinks+step+`)`, now)
		if err != nil {
			return err
		}
		ended, err := collect(ctx, tx, scanValue[string],
			`UPDATE makers SET refused_until = NULL WHERE maker IN (`+endedRefusals+step+`) RETURNING maker`, now)
		if err != nil {
			return err
		}
		changed += int64(len(ended))
		_, err = tx.ExecContext(ctx,
			`DELETE FROM makers WHERE maker `+s.dialect.inTextArray+` AND links + 0 = 0`, jsonArray(ended))
		return err
	})
	s.eraser.request()
	return changed > 0, wrap("prune makers", err)
}
