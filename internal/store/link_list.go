package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"atajo/internal/link"
)

// LinkQuery selects a page of links. Zero fields select everything.
type LinkQuery struct {
	Owner    int64
	Tag      string
	Search   string // part of the code, target, title or a tag, in any case
	Status   link.Status
	Now      time.Time // when Status holds
	ByClicks bool      // most clicked first, instead of newest first
	After    *Position
	Limit    int
}

// Position is a link's place in the order of a LinkQuery.
type Position struct {
	Rank int64
	ID   int64
}

// PositionOf returns the value of After that continues q behind l.
func (q LinkQuery) PositionOf(l *link.Link) Position {
	if q.ByClicks {
		return Position{Rank: l.Clicks, ID: l.ID}
	}
	return Position{Rank: l.CreatedAt.UnixMilli(), ID: l.ID}
}

// Links returns a page of links. Newest first, by owner and by tag, a page is a
// range of an index and costs the same at any depth. A search, a status and the
// order by clicks read links until the page is full, or ctx ends.
func (s *Store) Links(ctx context.Context, q LinkQuery) ([]*link.Link, error) {
	var w where
	from, owner, rank, id := `links l`, `l.owner_id`, `l.created_at`, `l.id`
	if q.Tag != "" {
		from, owner, rank, id = `link_tags g JOIN links l ON l.id = g.link_id`, `g.owner_id`, `g.created_at`, `g.link_id`
		w.add(`g.tag = %s`, q.Tag)
	}
	if q.ByClicks {
		rank = `COALESCE(t.clicks, 0)`
	}

	w.add(`NOT l.deleted`)
	if q.Owner != 0 {
		w.add(owner+` = %s`, q.Owner)
	}
	if q.After != nil {
		w.add(`(`+rank+`, `+id+`) < (%s, %s)`, q.After.Rank, q.After.ID)
	}
	if q.Search != "" {
		like := ` ` + s.dialect.likeNoCase + ` `
		w.add(`(l.key`+like+`%[1]s ESCAPE '\' OR l.words LIKE %[1]s ESCAPE '\'
			OR l.url`+like+`%[2]s ESCAPE '\' OR l.url`+like+`%[3]s ESCAPE '\')`,
			containing(link.Fold(q.Search)), containing(asInURL(q.Search)), containing(asInURL(strings.ToLower(q.Search))))
	}
	switch q.Status {
	case link.StatusActive:
		w.add(`NOT l.disabled AND (l.expires_at IS NULL OR l.expires_at > %s)`, q.Now.UnixMilli())
	case link.StatusExpired:
		w.add(`NOT l.disabled AND l.expires_at <= %s`, q.Now.UnixMilli())
	case link.StatusDisabled:
		w.add(`l.disabled`)
	}

	query := fmt.Sprintf(`SELECT %s FROM %s %s WHERE %s ORDER BY %s DESC, %s DESC LIMIT %s`,
		linkColumns, from, linkJoins, strings.Join(w.conditions, ` AND `), rank, id, w.bind(q.Limit))
	links, err := collect(ctx, s.reads, scanLink, query, w.args...)
	return links, step("list links", err)
}

// where collects the conditions of a query, and numbers their arguments.
type where struct {
	conditions []string
	args       []any
}

func (w *where) bind(arg any) string {
	w.args = append(w.args, arg)
	return "$" + strconv.Itoa(len(w.args))
}

// add takes a condition with a %s for each argument.
func (w *where) add(condition string, args ...any) {
	placeholders := make([]any, len(args))
	for i, arg := range args {
		placeholders[i] = w.bind(arg)
	}
	w.conditions = append(w.conditions, fmt.Sprintf(condition, placeholders...))
}

// containing returns the LIKE pattern for values that hold text.
func containing(text string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(text) + "%"
}

// asInURL percent-encodes the bytes that no stored target holds as they are.
func asInURL(text string) string {
	var b []byte
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' {
			b = fmt.Appendf(b, "%%%02X", c)
		} else {
			b = append(b, c)
		}
	}
	return string(b)
}
