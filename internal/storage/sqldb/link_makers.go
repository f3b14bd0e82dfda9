package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"atajo/internal/core/link"
)

// Every write to link_makers and makers holds the feed's lock. So an anonymous create either commits before its maker
// is refused, and is then among the links that are locked afterwards, or sees the refusal.
//
// A hash is due once its link is older than the retention that a server has saved last. Every query leaves out the
// hashes that are due, so none depends on how soon MakerStore.Prune deletes them.

const (
	// makerRetention is ServerSettings.MakerRetention in milliseconds. The number is DefaultMakerRetention.
	makerRetention = `COALESCE(
		(SELECT CAST(value AS BIGINT) FROM settings WHERE name = '` + settingMakerRetention + `'), 2592000000)`
	// linkMakerColumns are the maker of the link l and the time at which that is due. A linkMakerRow receives them.
	linkMakerColumns = `CASE WHEN l.owner_id IS NULL THEN (SELECT maker FROM link_makers WHERE link_id = l.id) END,
		CASE WHEN l.owner_id IS NULL THEN l.created_at + ` + makerRetention + ` END`
)

// linkMakerRow receives linkMakerColumns.
type linkMakerRow struct {
	maker sql.NullString
	dueAt sql.NullInt64
}

// unlessDue returns the maker, or "" if there is none or it is due.
func (r linkMakerRow) unlessDue() string {
	if !r.maker.Valid || r.dueAt.Int64 <= time.Now().UnixMilli() {
		return ""
	}
	return r.maker.String
}

// makerIndex returns the range of one maker's links. It includes those whose hash is due.
func makerIndex(maker string) indexRange {
	index := indexRange{
		table:  `link_makers k`,
		rank:   `k.created_at`,
		id:     `k.link_id`,
		clicks: clickTotalOf(`k.link_id`),
	}
	index.conditions.add(`k.maker = %s`, maker)
	return index
}

// addMaker adds the condition for LinkFilter.Maker.
func (w *where) addMaker(maker string) {
	w.add(`(SELECT maker FROM link_makers WHERE link_id = l.id) = %s AND l.created_at + `+makerRetention+` > %s`,
		maker, time.Now().UnixMilli())
}

func (ins *LinkInsert) hasMaker() bool { return ins.Maker != "" }

// checkRefusal returns link.MakerRefused if a maker is refused at present.
func checkRefusal(ctx context.Context, q querier, maker string) error {
	until, err := scanValue[sql.NullInt64](q.QueryRowContext(ctx,
		`SELECT refused_until FROM makers WHERE maker = $1 AND refused_until > $2`, maker, time.Now().UnixMilli()))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return wrap("read maker", err)
	default:
		return link.MakerRefused(timeFromMillis(until))
	}
}

// withoutRefused fails the inserts whose maker is refused, and returns the others.
func withoutRefused(ctx context.Context, tx *changeTx, inserts []*LinkInsert) ([]*LinkInsert, error) {
	if !slices.ContainsFunc(inserts, (*LinkInsert).hasMaker) {
		return inserts, nil
	}
	makers := make([]string, len(inserts))
	for i, ins := range inserts {
		makers[i] = ins.Maker
	}
	refusals := map[string]error{}
	addRefusal := func(row scanner) error {
		var (
			maker string
			until sql.NullInt64
		)
		err := row.Scan(&maker, &until)
		refusals[maker] = link.MakerRefused(timeFromMillis(until))
		return err
	}
	// Adding 0 keeps the planner off the index of all refusals.
	err := each(ctx, tx, addRefusal,
		`SELECT maker, refused_until FROM makers WHERE maker `+tx.dialect.inTextArray+` AND refused_until + 0 > $2`,
		jsonArray(makers), time.Now().UnixMilli())
	if err != nil {
		return nil, err
	}
	for _, ins := range inserts {
		ins.Err = refusals[ins.Maker]
	}
	return withoutFaulty(inserts), nil
}

// insertMakers stores the makers of new links, unless the retention is off.
func insertMakers(ctx context.Context, tx *changeTx, stored []*LinkInsert) error {
	if !slices.ContainsFunc(stored, (*LinkInsert).hasMaker) {
		return nil
	}
	retention, err := scanValue[int64](tx.QueryRowContext(ctx, `SELECT `+makerRetention))
	if err != nil || retention == 0 {
		return err
	}

	type newLinks struct{ count, lastAt int64 }
	var linkRows, makerRows [][]any
	byMaker := map[string]newLinks{}
	for _, ins := range stored {
		if !ins.hasMaker() {
			continue
		}
		createdAt := ins.Link.CreatedAt.UnixMilli()
		linkRows = append(linkRows, []any{ins.Link.ID, createdAt, ins.Maker})
		sum := byMaker[ins.Maker]
		byMaker[ins.Maker] = newLinks{count: sum.count + 1, lastAt: max(sum.lastAt, createdAt)}
	}
	for maker, sum := range byMaker {
		makerRows = append(makerRows, []any{maker, sum.count, sum.lastAt})
	}
	_, err = tx.execEach(ctx, `INSERT INTO link_makers (link_id, created_at, maker) VALUES ($1, $2, $3)`, linkRows)
	if err != nil {
		return err
	}
	_, err = tx.execEach(ctx, `
		INSERT INTO makers (maker, links, last_link_at) VALUES ($1, $2, $3)
		ON CONFLICT (maker) DO UPDATE SET links = makers.links + excluded.links,
			last_link_at = `+tx.dialect.greatest+`(makers.last_link_at, excluded.last_link_at)`, makerRows)
	return err
}
