package store

import (
	"database/sql"
	"strings"
	"time"

	"atajo/internal/link"
)

const (
	routeColumns = `l.id, l.domain_id, l.owner_id, l.code, l.url, l.expires_at, l.kind, l.disabled, l.deleted`
	linkColumns  = routeColumns + `, u.name, l.title, l.tags, l.created_at, t.clicks`
	linkJoins    = `LEFT JOIN users u ON u.id = l.owner_id LEFT JOIN link_totals t ON t.link_id = l.id`
)

// routeRow receives routeColumns, which are all NULL where an outer join
// finds no link.
type routeRow struct {
	id, domain, owner, expiresAt, kind sql.NullInt64
	code, url                          sql.NullString
	disabled, deleted                  sql.NullBool
}

func (r *routeRow) fields() []any {
	return []any{&r.id, &r.domain, &r.owner, &r.code, &r.url, &r.expiresAt, &r.kind, &r.disabled, &r.deleted}
}

func (r *routeRow) route() link.Route {
	return link.Route{
		ID:        r.id.Int64,
		Domain:    r.domain.Int64,
		Owner:     r.owner.Int64,
		Code:      r.code.String,
		URL:       r.url.String,
		ExpiresAt: timeFrom(r.expiresAt),
		Kind:      link.Kind(r.kind.Int64),
		Disabled:  r.disabled.Bool,
		Deleted:   r.deleted.Bool,
	}
}

// scanLink reads linkColumns.
func scanLink(row scanner) (*link.Link, error) {
	var (
		r                 routeRow
		owner             sql.NullString
		title, tags       string
		createdAt, clicks sql.NullInt64
	)
	if err := row.Scan(append(r.fields(), &owner, &title, &tags, &createdAt, &clicks)...); err != nil {
		return nil, err
	}
	l := &link.Link{Route: r.route(), OwnerName: owner.String, Title: title, CreatedAt: timeFrom(createdAt), Clicks: clicks.Int64}
	if tags != "" {
		l.Tags = strings.Split(tags, "\n")
	}
	return l, nil
}

func joinTags(l *link.Link) string { return strings.Join(l.Tags, "\n") }

// searchWords folds case here, because the engines do so reliably only for ASCII.
func searchWords(l *link.Link) string {
	words := l.Title + "\n" + joinTags(l)
	if l.Kind == link.Imported { // the key of an alias is folded, and a generated one is ASCII
		words += "\n" + l.Code
	}
	return link.Fold(strings.TrimSpace(words))
}

func timeFrom(millis sql.NullInt64) time.Time {
	if !millis.Valid {
		return time.Time{}
	}
	return time.UnixMilli(millis.Int64).UTC()
}

func nullTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

func nullID(id int64) any {
	if id == 0 {
		return nil
	}
	return id
}
