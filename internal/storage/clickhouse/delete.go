package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// maxMutationLinks bounds the links that one mutation erases. ClickHouse keeps its text, and analyzes it for each part.
const maxMutationLinks = 20_000

// Erase deletes the clicks that some tombstones apply to, and returns when the parts that held them have been replaced.
// tombstones is as in Scope.
func (t *Table) Erase(ctx context.Context, tombstones map[int64]int64) error {
	for links := range slices.Chunk(slices.Sorted(maps.Keys(tombstones)), maxMutationLinks) {
		if err := t.deleteWhere(ctx, erasedCondition(links, tombstones)); err != nil {
			return err
		}
	}
	return nil
}

// deleteWhere deletes the clicks that meet a condition. It is a mutation and not a lightweight DELETE, which would only
// hide them. A mutation visits every part, so none is started unless there is something to delete.
func (t *Table) deleteWhere(ctx context.Context, condition string) error {
	found, err := t.queryInts(ctx, statement{sql: "SELECT seq FROM " + t.name + " WHERE " + condition + " LIMIT 1"})
	if err == nil && len(found) > 0 {
		err = t.client.exec(ctx, statement{
			sql:      "ALTER TABLE " + t.name + " DELETE WHERE " + condition,
			settings: []string{"mutations_sync = 2"},
		})
	}
	return t.wrap("delete clicks from", err)
}

// LatestBefore returns the time of the latest click that precedes the given time, and false if there is none. Both are
// Unix seconds.
func (t *Table) LatestBefore(ctx context.Context, before int64) (int64, bool, error) {
	sql := fmt.Sprintf("SELECT intDiv(max(micros), 1000000) FROM %s WHERE micros < %d HAVING count() > 0",
		t.name, toMicros(before))
	latest, err := t.queryInts(ctx, statement{sql: sql})
	if err != nil || len(latest) == 0 {
		return 0, false, t.wrap("look for old clicks in", err)
	}
	return latest[0], true, nil
}

// DeleteBefore deletes the clicks that precede a time in Unix seconds. It drops whole days, and rewrites at most one.
func (t *Table) DeleteBefore(ctx context.Context, before int64) error {
	micros := toMicros(before)
	sql := fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE micros < %d", dayColumn, t.name, micros-micros%microsPerDay)
	days, err := t.queryInts(ctx, statement{sql: sql})
	if err != nil {
		return t.wrap("list the partitions of", err)
	}
	for _, day := range days {
		sql := fmt.Sprintf("ALTER TABLE %s DROP PARTITION %d", t.name, day)
		if err := t.client.exec(ctx, statement{sql: sql}); err != nil {
			return t.wrap("drop a partition of", err)
		}
	}
	return t.deleteWhere(ctx, fmt.Sprintf("micros < %d", micros))
}
