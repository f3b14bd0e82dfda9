package sqldb

import (
	"context"
	"fmt"
	"strings"
)

// TagSelection selects tags. Zero fields select everything.
type TagSelection struct {
	Owner  int64
	Search string // part of the name; ASCII letters match in any case
}

// Count returns the number of selected tags.
func (s *TagStore) Count(ctx context.Context, sel TagSelection) (int64, error) {
	w := s.selectingTags(sel)
	count, err := scanValue[int64](s.reads.QueryRowContext(ctx,
		`SELECT COUNT(*) FROM (SELECT 1 FROM link_tags g WHERE `+w.String()+` GROUP BY g.tag) AS tags`, w.args...))
	return count, wrap("count tags", err)
}

// ListWindow returns a window of the selected tags.
func (s *TagStore) ListWindow(ctx context.Context, sel TagSelection, window Window) ([]Tag, error) {
	from, key := `link_tags g`, `g.tag`
	switch window.By {
	case ByLinks:
		key = `COUNT(*)`
	case ByClicks:
		from, key = `link_tags g LEFT JOIN link_totals t ON t.link_id = g.link_id`, `COALESCE(SUM(t.clicks), 0)`
	}
	w := s.selectingTags(sel)
	query := fmt.Sprintf(`SELECT g.tag, COUNT(*) FROM %s WHERE %s GROUP BY g.tag ORDER BY %s LIMIT %s OFFSET %s`,
		from, w, window.order(key, `g.tag`), w.bind(window.Limit), w.bind(window.Offset))
	tags, err := collect(ctx, s.reads, func(row scanner) (t Tag, err error) {
		err = row.Scan(&t.Name, &t.Links)
		return t, err
	}, query, w.args...)
	return tags, wrap("list tags", err)
}

// Totals are the clicks of some links.
type Totals struct {
	Clicks int64
	Bots   int64 // the part of Clicks that programs made
}

// Totals returns for each tag the totals of the owner's links that bear it.
// An owner of 0 is everybody.
func (s *TagStore) Totals(ctx context.Context, owner int64, tags []string) (map[string]Totals, error) {
	totals := map[string]Totals{}
	if len(tags) == 0 {
		return totals, nil
	}
	w := s.selectingTags(TagSelection{Owner: owner})
	w.add(`g.tag IN (` + strings.Join(bindEach(w, tags), `, `) + `)`)
	err := each(ctx, s.reads, func(row scanner) error {
		var (
			tag string
			sum Totals
		)
		err := row.Scan(&tag, &sum.Clicks, &sum.Bots)
		totals[tag] = sum
		return err
	}, `SELECT g.tag, CAST(SUM(t.clicks) AS BIGINT), CAST(SUM(t.bots) AS BIGINT)
		FROM link_tags g JOIN link_totals t ON t.link_id = g.link_id WHERE `+w.String()+` GROUP BY g.tag`, w.args...)
	return totals, wrap("read the totals of tags", err)
}

func (s *TagStore) selectingTags(sel TagSelection) *where {
	w := &where{}
	w.paced(s.dialect, `g.link_id`)
	if sel.Owner != 0 {
		w.add(`g.owner_id = %s`, sel.Owner)
	}
	if sel.Search != "" {
		w.add(`g.tag `+s.dialect.likeNoCase+` %s ESCAPE '\'`, containing(sel.Search))
	}
	return w
}
