package sqldb

import (
	"context"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/link"
)

// Selection selects links to count, or to list by position. Either may read
// every link of the owner, and stops only when ctx ends. Zero fields select everything.
type Selection struct {
	Owner         int64
	Domain        *int64
	Search        string // as in LinkQuery
	With, Without TagSet
	From, To      time.Time // of creation; both are included
	UnexpiredAt   time.Time
	NotUsedUp     bool
}

// TagSet matches the links that bear any of its tags, or all of them.
type TagSet struct {
	Names []string
	All   bool
}

// SortKey is what a list is sorted by.
type SortKey uint8

// The keys by which links can be sorted. Tags take ByName, ByClicks and ByLinks.
const (
	ByAge  SortKey = iota
	ByName         // a link's code
	ByURL
	ByTitle
	ByClicks
	ByLinks
	ByChance
)

// Window is a part of a sorted list.
type Window struct {
	By            SortKey
	Descending    bool
	Offset, Limit int
}

// order returns an ORDER BY list in which tie decides among equals.
func (w Window) order(key, tie string) string {
	if w.Descending {
		return key + ` DESC, ` + tie + ` DESC`
	}
	return key + `, ` + tie
}

// Count returns the number of selected links.
func (s *LinkStore) Count(ctx context.Context, sel Selection) (int64, error) {
	w := s.selecting(sel)
	count, err := scanValue[int64](s.reads.QueryRowContext(ctx, `SELECT COUNT(*) FROM links l WHERE `+w.String(), w.args...))
	return count, wrap("count links", err)
}

// SumClicks returns the sum of the selected links' totals.
func (s *LinkStore) SumClicks(ctx context.Context, sel Selection) (int64, error) {
	w := s.selecting(sel)
	sum, err := scanValue[int64](s.reads.QueryRowContext(ctx, `SELECT CAST(COALESCE(SUM(t.clicks), 0) AS BIGINT)
		FROM links l JOIN link_totals t ON t.link_id = l.id WHERE `+w.String(), w.args...))
	return sum, wrap("sum clicks", err)
}

// ListWindow returns a window of the selected links.
func (s *LinkStore) ListWindow(ctx context.Context, sel Selection, window Window) ([]*link.Link, error) {
	from, key := `links l`, `l.created_at`
	switch window.By {
	case ByName:
		key = `l.key`
	case ByURL:
		key = `l.url`
	case ByTitle:
		key = `CASE l.title WHEN '' THEN '' ELSE l.words END` // which begin with the title, folded alike for both engines
	case ByClicks:
		from, key = `links l LEFT JOIN link_totals t ON t.link_id = l.id`, `COALESCE(t.clicks, 0)`
	case ByChance:
		key = `RANDOM()`
	}
	// The links before the window are sorted and skipped as IDs, not as whole rows.
	w := s.selecting(sel)
	query := fmt.Sprintf(`SELECT %s FROM links l %s
		WHERE l.id IN (SELECT l.id FROM %s WHERE %s ORDER BY %[5]s LIMIT %s OFFSET %s) ORDER BY %[5]s`,
		linkColumns, linkJoins, from, w, window.order(key, `l.id`), w.bind(window.Limit), w.bind(window.Offset))
	links, err := collect(ctx, s.reads, scanLink, query, w.args...)
	return links, wrap("list links", err)
}

func (s *LinkStore) selecting(sel Selection) *where {
	w := &where{}
	w.paced(s.dialect, `l.id`)
	w.add(`NOT l.deleted`)
	if sel.Owner != 0 {
		w.add(`l.owner_id = %s`, sel.Owner)
	}
	w.onDomain(sel.Domain)
	w.search(s.dialect, sel.Search)
	// Wanted tags lead to their links, while each link is probed for unwanted ones.
	if len(sel.With.Names) > 0 {
		w.add(w.tagged(sel.With, `l.id IN (SELECT link_id FROM link_tags WHERE tag IN (%s))`))
	}
	if len(sel.Without.Names) > 0 {
		w.add(`NOT ` + w.tagged(sel.Without,
			`EXISTS (SELECT 1 FROM link_tags g WHERE g.tag IN (%s) AND g.created_at = l.created_at AND g.link_id = l.id)`))
	}
	if !sel.From.IsZero() {
		w.add(`l.created_at >= %s`, sel.From.UnixMilli())
	}
	if !sel.To.IsZero() {
		w.add(`l.created_at <= %s`, sel.To.UnixMilli())
	}
	if !sel.UnexpiredAt.IsZero() {
		w.add(`(l.expires_at IS NULL OR l.expires_at > %s)`, sel.UnexpiredAt.UnixMilli())
	}
	if sel.NotUsedUp {
		w.add(`NOT EXISTS (SELECT 1 FROM link_limits m WHERE m.link_id = l.id AND m.spent >= m.allowed)`)
	}
	return w
}

// tagged returns the condition for a set, given that for any of a list of tags.
func (w *where) tagged(set TagSet, anyOf string) string {
	names := bindEach(w, set.Names)
	if !set.All {
		names = []string{strings.Join(names, `, `)}
	}
	for i, list := range names {
		names[i] = fmt.Sprintf(anyOf, list)
	}
	return `(` + strings.Join(names, ` AND `) + `)`
}

func bindEach[T any](w *where, args []T) []string {
	placeholders := make([]string, len(args))
	for i, arg := range args {
		placeholders[i] = w.bind(arg)
	}
	return placeholders
}
