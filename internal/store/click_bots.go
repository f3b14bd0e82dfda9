package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/click"
)

// botsStep is how many links one statement of BotClicks covers.
const botsStep = 64

// BotClicks returns how many clicks programs have ever made on each of the
// links with the given IDs. No total holds that, so it reads all their tallies.
func (s *Store) BotClicks(ctx context.Context, ids []int64) (map[int64]int64, error) {
	// By shard, so that few statements read the same pending tallies.
	ids = slices.Compact(slices.SortedFunc(slices.Values(ids), func(a, b int64) int {
		return cmp.Or(cmp.Compare(click.OfLink(a).Shard(), click.OfLink(b).Shard()), cmp.Compare(a, b))
	}))
	bots := make(map[int64]int64, len(ids))
	for part := range slices.Chunk(ids, botsStep) {
		if err := s.addBotClicks(ctx, part, bots); err != nil {
			return nil, step("count bots", err)
		}
	}
	return bots, nil
}

func (s *Store) addBotClicks(ctx context.Context, ids []int64, bots map[int64]int64) error {
	add := func(subject click.Subject, encoded []byte) error {
		id, _ := subject.Link()
		if !slices.Contains(ids, id) {
			return nil
		}
		var tally click.Tally
		err := tally.Add(encoded)
		for _, q := range tally.Quarters {
			bots[id] += q.Bots
		}
		return err
	}

	// The last ID fills the lists up, so that there is one statement to prepare.
	var subjects, shards [botsStep]int64
	for i := range botsStep {
		subject := click.OfLink(ids[min(i, len(ids)-1)])
		subjects[i], shards[i] = int64(subject), int64(subject.Shard())
	}
	// As in Tallies, one statement reads both tables from one snapshot. The
	// summary of a day only repeats the rows that have a span.
	w := &where{}
	query := fmt.Sprintf(`SELECT subject, tally FROM tallies WHERE subject IN (%s) AND span > 0
		UNION ALL SELECT NULL, entries FROM pending_tallies WHERE shard IN (%s)`,
		strings.Join(bindEach(w, subjects[:]), `, `), strings.Join(bindEach(w, shards[:]), `, `))

	var entries []click.Entry
	return each(ctx, s.reads, func(row scanner) (err error) {
		var (
			subject sql.NullInt64
			data    sql.RawBytes
		)
		if err := row.Scan(&subject, &data); err != nil {
			return err
		}
		if subject.Valid {
			return add(click.Subject(subject.Int64), data)
		}
		entries, err = click.DecodeEntries(entries[:0], data)
		for _, entry := range entries {
			err = cmp.Or(err, add(entry.Subject, entry.Tally))
		}
		return err
	}, query, w.args...)
}
