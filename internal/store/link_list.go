package store

import (
	"cmp"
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
	const maxStep = 5000
	policy := cmp.Or(q.Policy, &link.Policy{})
	if (q.Status == link.StatusBlocked && len(policy.Blocked) == 0) || (q.Status == link.StatusSuspended && len(policy.Suspended) == 0) {
		return nil, nil
	}
	// SQL narrows the links down, and the one rule for a status decides.
	var links []*link.Link
	for wanted := q.Limit; ; q.Limit = min(4*q.Limit, maxStep) {
		candidates, err := s.candidates(ctx, q)
		if err != nil {
			return nil, step("list links", err)
		}
		for _, l := range candidates {
			if q.Status == "" || policy.Status(&l.Route, q.Now) == q.Status {
				links = append(links, l)
			}
		}
		if len(links) >= wanted || len(candidates) < q.Limit {
			return links[:min(len(links), wanted)], nil
		}
		q.After = new(q.PositionOf(candidates[len(candidates)-1]))
	}
}

func (s *Store) candidates(ctx context.Context, q LinkQuery) ([]*link.Link, error) {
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
	w.onDomain(q.Domain)
	if q.After != nil {
		w.add(`(`+rank+`, `+id+`) < (%s, %s)`, q.After.Rank, q.After.ID)
	}
	w.search(s.dialect, q.Search)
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
		w.add(`u.suspended`)
	}

	query := fmt.Sprintf(`SELECT %s FROM %s %s WHERE %s ORDER BY %s DESC, %s DESC LIMIT %s`,
		linkColumns, from, linkJoins, &w, rank, id, w.bind(q.Limit))
	return collect(ctx, s.reads, scanLink, query, w.args...)
}

// where collects the conditions of a query, and numbers their arguments.
type where struct {
	conditions []string
	args       []any
}

func (w *where) String() string { return strings.Join(w.conditions, ` AND `) }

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

// onDomain keeps the links of one domain, unless it is nil.
func (w *where) onDomain(domain *int64) {
	if domain != nil && *domain == link.DefaultDomain {
		w.add(`l.domain_id + 0 = 0`) // the sum keeps planners off the index of codes
	} else if domain != nil {
		w.add(`l.domain_id <> 0 AND l.domain_id = %s`, *domain)
	}
}

// search keeps the links that hold text, unless it is empty.
func (w *where) search(d dialect, text string) {
	if text != "" {
		like := ` ` + d.likeNoCase + ` `
		w.add(`(l.key`+like+`%[1]s ESCAPE '\' OR l.words LIKE %[1]s ESCAPE '\'
			OR l.url`+like+`%[2]s ESCAPE '\' OR l.url`+like+`%[3]s ESCAPE '\')`,
			containing(link.Fold(text)), containing(asInURL(text)), containing(asInURL(strings.ToLower(text))))
	}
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
