package sqldb

import (
	"cmp"
	"context"
	"slices"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

// postgresTotalsRows bounds what one run of dialect.addTotals gets, which keeps each run quick.
const postgresTotalsRows = 250

// postgresIncrements is a FROM clause with one row for each increment that postgresTotalsArgs encodes.
const postgresIncrements = `unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])`

// totalsUpdate returns the end of dialect.addTotals, given dialect.greatest.
func totalsUpdate(greatest string) string {
	return `ON CONFLICT (link_id) DO UPDATE SET
		clicks = link_totals.clicks + excluded.clicks,
		bots = link_totals.bots + excluded.bots,
		first_clicked_at = CASE
			WHEN link_totals.first_clicked_at = 0
				OR excluded.first_clicked_at BETWEEN 1 AND link_totals.first_clicked_at
			THEN excluded.first_clicked_at ELSE link_totals.first_clicked_at END,
		last_clicked_at = ` + greatest + `(link_totals.last_clicked_at, excluded.last_clicked_at)`
}

// totalIncrement is an amount to add to the totals of one link.
type totalIncrement struct {
	linkID, clicks, bots int64
	// people spans the clicks by people, and is zero if there are none.
	people click.Span
}

func (t *totalIncrement) add(other totalIncrement) {
	t.clicks += other.clicks
	t.bots += other.bots
	if other.people != (click.Span{}) {
		t.people = cmp.Or(t.people, other.people).Union(other.people)
	}
}

func addTotals(ctx context.Context, tx transaction, increments []totalIncrement) error {
	_, err := tx.execEach(ctx, tx.dialect.addTotals, tx.dialect.totalsArgs(increments))
	return err
}

// insertImportedTotals stores the click totals that imported links bring with them.
func insertImportedTotals(ctx context.Context, tx transaction, links []*link.Link) error {
	const insert = `INSERT INTO link_totals (link_id, clicks, imported) `
	var (
		ids, clicks []int64
		argSets     [][]any
	)
	for _, l := range links {
		if l.ImportedClicks > 0 {
			ids = append(ids, l.ID)
			clicks = append(clicks, l.ImportedClicks)
			argSets = append(argSets, []any{l.ID, l.ImportedClicks})
		}
	}
	statement := insert + `VALUES ($1, $2, $2)`
	if tx.dialect.pipelines && len(ids) > 0 { // PostgreSQL's trigger runs once for each statement.
		statement = insert + `SELECT id, n, n FROM unnest($1::bigint[], $2::bigint[]) AS imported (id, n)`
		argSets = [][]any{{ids, clicks}}
	}
	_, err := tx.execEach(ctx, statement, argSets)
	return err
}

// sumByLink returns one increment for each link that has clicks in the batches, in order of link ID.
func sumByLink(batches []*click.Batch) []totalIncrement {
	var increments []totalIncrement
	for _, batch := range batches {
		increments = slices.Grow(increments, len(batch.Entries))
		for _, entry := range batch.Entries {
			if id, isLink := entry.Subject.Link(); isLink {
				increments = append(increments, totalIncrement{
					linkID: id,
					clicks: entry.Clicks,
					bots:   entry.Bots,
					people: click.Span{First: entry.FirstAt, Last: entry.LastAt},
				})
			}
		}
	}
	return mergeIncrements(increments)
}

// mergeIncrements returns one increment for each link, in order of link ID. It overwrites its argument.
func mergeIncrements(increments []totalIncrement) []totalIncrement {
	slices.SortFunc(increments, func(a, b totalIncrement) int { return cmp.Compare(a.linkID, b.linkID) })

	sums := increments[:0] // Neighbours are merged in place.
	for _, increment := range increments {
		last := len(sums) - 1
		if last >= 0 && sums[last].linkID == increment.linkID {
			sums[last].add(increment)
		} else {
			sums = append(sums, increment)
		}
	}
	return sums
}

// postgresTotalsArgs is dialect.totalsArgs for PostgreSQL, which must lock the rows in the order of the increments.
func postgresTotalsArgs(increments []totalIncrement) [][]any {
	var argSets [][]any
	for part := range slices.Chunk(increments, postgresTotalsRows) {
		var ids, clicks, bots, firsts, lasts []int64
		for _, increment := range part {
			ids = append(ids, increment.linkID)
			clicks = append(clicks, increment.clicks)
			bots = append(bots, increment.bots)
			firsts = append(firsts, increment.people.First)
			lasts = append(lasts, increment.people.Last)
		}
		argSets = append(argSets, []any{ids, clicks, bots, firsts, lasts})
	}
	return argSets
}
