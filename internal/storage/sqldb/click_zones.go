package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
)

// An index on the click totals would be rewritten by every increment. The order by clicks uses a zone map instead: the
// table click_zones has an upper bound of the totals in each zone of consecutive link IDs, and an index by that bound.
// A zone without a row has no clicks. A list reads the zones with the highest bounds; see link_by_clicks_zones.go.
//
// Triggers on link_totals keep the bounds. A new total raises its zone's bound to itself. One that grows past the bound
// raises it by a further sixteenth of the clicks that were not imported, so most increments only read the bound.
// Deleting a total makes the bound exact again.

const (
	// zoneSize is the number of link IDs in a zone. The triggers and dialect.totalsOfZones have the same number.
	zoneSize = 64
	// maxZoneBackfillTotals bounds one transaction of BackfillClickZones.
	maxZoneBackfillTotals = 10_000
)

// LacksClickZones reports whether BackfillClickZones has work left. Once it is false, it stays so.
func (s *ClickStore) LacksClickZones(ctx context.Context) (bool, error) {
	lacks, err := lacksClickZones(ctx, s.reads)
	return lacks, wrap("look for missing bounds of clicks", err)
}

func lacksClickZones(ctx context.Context, q querier) (bool, error) {
	return scanValue[bool](q.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM settings WHERE name = $1)`, settingClickZonesAfter))
}

// BackfillClickZones adds the bounds of some totals that are older than the table click_zones, and reports whether
// there may be more. If another node is doing so, it returns false. Lists do without the table until it is complete.
func (s *ClickStore) BackfillClickZones(ctx context.Context) (more bool, err error) {
	err = s.transactInBackground(ctx, func(tx transaction) error {
		after, err := scanValue[int64](tx.QueryRowContext(ctx,
			`SELECT CAST(value AS bigint) FROM settings WHERE name = $1`+tx.dialect.skipLocked, settingClickZonesAfter))
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		last, err := scanValue[sql.NullInt64](tx.QueryRowContext(ctx, `
			SELECT MAX(link_id) FROM (SELECT link_id FROM link_totals WHERE link_id > $1 ORDER BY link_id LIMIT $2) t`,
			after, maxZoneBackfillTotals))
		if err != nil {
			return err
		}
		if !last.Valid {
			_, err := tx.ExecContext(ctx, `DELETE FROM settings WHERE name = $1`, settingClickZonesAfter)
			return err
		}

		// This needs no lock: a total that changes meanwhile gets its bound from the triggers.
		insert := fmt.Sprintf(`
			INSERT INTO click_zones (zone_id, bound)
			SELECT link_id / %d, MAX(clicks) FROM link_totals WHERE link_id > $1 AND link_id <= $2 AND clicks > 0
			GROUP BY 1 %s`, zoneSize, tx.dialect.keepHigherBound)
		if _, err := tx.ExecContext(ctx, insert, after, last.Int64); err != nil {
			return err
		}
		more = true
		return saveSetting(ctx, tx, settingClickZonesAfter, strconv.FormatInt(last.Int64, 10))
	})
	return more, wrap("fill in the bounds of clicks", err)
}
