package sqldb

import (
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"atajo/internal/core/link"
)

const (
	routeColumns = `l.id, l.domain_id, l.owner_id, l.code, l.url, l.options, l.expires_at, l.kind, l.disabled, l.locked, l.deleted`
	linkColumns  = routeColumns + `, d.name, u.name, l.title, l.tags, l.created_at, t.clicks, t.bots, t.imported, m.spent`
	linkJoins    = `LEFT JOIN domains d ON d.id = l.domain_id LEFT JOIN users u ON u.id = l.owner_id
		LEFT JOIN link_totals t ON t.link_id = l.id LEFT JOIN link_limits m ON m.link_id = l.id`
)

// routeRow receives routeColumns, which are all NULL where an outer join
// finds no link.
type routeRow struct {
	id, domain, owner, expiresAt, kind sql.NullInt64
	code, url, options                 sql.NullString
	disabled, locked, deleted          sql.NullBool
}

func (r *routeRow) fields() []any {
	return []any{&r.id, &r.domain, &r.owner, &r.code, &r.url, &r.options, &r.expiresAt, &r.kind, &r.disabled, &r.locked, &r.deleted}
}

func (r *routeRow) route() (route link.Route, err error) {
	route = link.Route{
		ID:        r.id.Int64,
		Domain:    r.domain.Int64,
		Owner:     r.owner.Int64,
		Code:      r.code.String,
		URL:       r.url.String,
		ExpiresAt: timeFrom(r.expiresAt),
		Kind:      link.Kind(r.kind.Int64),
		Disabled:  r.disabled.Bool,
		Locked:    r.locked.Bool,
		Deleted:   r.deleted.Bool,
	}
	if r.options.String != "" {
		var o link.Options
		err = json.Unmarshal([]byte(r.options.String), &o)
		route.Options = &o
	}
	return route, err
}

// scanLink reads linkColumns.
func scanLink(row scanner) (*link.Link, error) {
	var (
		r                                        routeRow
		domain, owner                            sql.NullString
		title, tags                              string
		createdAt, clicks, bots, imported, spent sql.NullInt64
	)
	if err := row.Scan(append(r.fields(), &domain, &owner, &title, &tags, &createdAt, &clicks, &bots, &imported, &spent)...); err != nil {
		return nil, err
	}
	route, err := r.route()
	l := &link.Link{
		Route: route, DomainName: domain.String, OwnerName: owner.String, Title: title,
		CreatedAt: timeFrom(createdAt), Clicks: clicks.Int64, Bots: bots.Int64, ImportedClicks: imported.Int64, Spent: spent.Int64,
	}
	if tags != "" {
		l.Tags = strings.Split(tags, "\n")
	}
	return l, err
}

// editableColumns are the columns that an edit writes, in the order of editableValues.
const editableColumns = `url, options, title, tags, words, expires_at, reuse_hash, disabled, locked`

func editableValues(l *link.Link) []any {
	var options []byte
	if l.Options != nil {
		options, _ = json.Marshal(l.Options) // fails only for a year beyond 9999
	}
	return []any{l.URL, string(options), l.Title, joinTags(l), searchWords(l), nullTime(l.ExpiresAt), reuseHash(l), l.Disabled, l.Locked}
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
