package sqldb

import (
	"database/sql"
	"encoding/json"
	"strings"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/search"
)

const (
	// routeColumns are the columns of a link.Route, from the links table as l. A routeRow receives them.
	routeColumns = `l.id, l.domain_id, l.owner_id, l.code, l.url, l.options, l.expires_at, l.kind,
		l.disabled, l.locked, l.deleted`
	// linkColumns are the columns of a link.Link, from the links table as l and linkJoins. scanLink reads them.
	linkColumns = routeColumns + `, d.name, u.name, l.title, l.tags, l.created_at,
		COALESCE(l.created_by, u.name, ''), COALESCE(l.version, 1), COALESCE(l.updated_at, l.created_at),
		` + externalIDColumn + `, ` + linkMakerColumns + `,
		t.clicks, t.bots, t.imported, m.spent, t.first_clicked_at, t.last_clicked_at, ` + queuedTotalsColumn
	// linkJoins adds the other tables that linkColumns refers to.
	linkJoins = `LEFT JOIN domains d ON d.id = l.domain_id LEFT JOIN users u ON u.id = l.owner_id
		LEFT JOIN link_totals t ON t.link_id = l.id LEFT JOIN link_limits m ON m.link_id = l.id`
	// editableColumns are the columns that an edit writes, in the order of editableValues.
	editableColumns = `url, options, title, tags, words, expires_at, reuse_hash, disabled, locked,
		owner_id, created_by`
	// newLinkColumns are the columns that a create writes, in the order of newLinkValues.
	newLinkColumns = editableColumns + `, id, domain_id, key, code, kind, created_at`

	// tagSeparator separates the tags in the tags column.
	tagSeparator = "\n"
)

// routeRow receives routeColumns. Every field is nullable, because a result may have rows that are not links.
type routeRow struct {
	id, domain, owner, expiresAt, kind sql.NullInt64
	code, url, options                 sql.NullString
	disabled, locked, deleted          sql.NullBool
}

// fields returns the destinations for Scan, in the order of routeColumns.
func (r *routeRow) fields() []any {
	return []any{
		&r.id, &r.domain, &r.owner, &r.code, &r.url, &r.options, &r.expiresAt, &r.kind,
		&r.disabled, &r.locked, &r.deleted,
	}
}

// route converts the scanned columns. It fails if the stored options are not valid JSON.
func (r *routeRow) route() (link.Route, error) {
	route := link.Route{
		ID:        r.id.Int64,
		Domain:    r.domain.Int64,
		Owner:     r.owner.Int64,
		Code:      r.code.String,
		URL:       r.url.String,
		ExpiresAt: timeFromMillis(r.expiresAt),
		Kind:      link.Kind(r.kind.Int64),
		Disabled:  r.disabled.Bool,
		Locked:    r.locked.Bool,
		Deleted:   r.deleted.Bool,
	}
	if r.options.String != "" {
		var options link.Options
		if err := json.Unmarshal([]byte(r.options.String), &options); err != nil {
			return link.Route{}, err
		}
		route.Options = &options
	}
	return route, nil
}

// scanLink reads a row of linkColumns.
func scanLink(row scanner) (*link.Link, error) {
	var (
		r                                        routeRow
		domainName, ownerName, externalID        sql.NullString
		title, tags, createdBy                   string
		version                                  int64
		createdAt, clicks, bots, imported, spent sql.NullInt64
		updatedAt, firstClickedAt, lastClickedAt sql.NullInt64
		queued                                   []byte
		maker                                    linkMakerRow
	)
	fields := append(r.fields(), &domainName, &ownerName, &title, &tags, &createdAt, &createdBy, &version, &updatedAt,
		&externalID, &maker.maker, &maker.dueAt,
		&clicks, &bots, &imported, &spent, &firstClickedAt, &lastClickedAt, &queued)
	if err := row.Scan(fields...); err != nil {
		return nil, err
	}
	route, err := r.route()
	if err != nil {
		return nil, err
	}
	people := click.Span{First: firstClickedAt.Int64, Last: lastClickedAt.Int64}
	stored := totalIncrement{linkID: route.ID, clicks: clicks.Int64, bots: bots.Int64, people: people}
	total, err := withQueued(stored, queued)
	if err != nil {
		return nil, err
	}
	l := &link.Link{
		Route:          route,
		DomainName:     domainName.String,
		OwnerName:      ownerName.String,
		Title:          title,
		ExternalID:     externalID.String,
		CreatedAt:      timeFromMillis(createdAt),
		CreatedBy:      createdBy,
		Maker:          maker.unlessDue(),
		Version:        version,
		UpdatedAt:      timeFromMillis(updatedAt),
		Clicks:         total.clicks,
		Bots:           total.bots,
		ImportedClicks: imported.Int64,
		Spent:          spent.Int64,
		FirstClickedAt: timeFromSeconds(total.people.First),
		LastClickedAt:  timeFromSeconds(total.people.Last),
	}
	if tags != "" {
		l.Tags = strings.Split(tags, tagSeparator)
	}
	return l, nil
}

// editableValues returns the arguments for editableColumns.
func editableValues(l *link.Link) []any {
	var options []byte
	if l.Options != nil {
		options, _ = json.Marshal(l.Options) // Marshal fails only for a year beyond 9999.
	}
	const room = 20 // Callers append the values of more columns.
	return append(make([]any, 0, room),
		l.URL, string(options), l.Title, joinTags(l), search.StoredWords(l), millisOrNull(l.ExpiresAt), reuseHash(l),
		l.Disabled, l.Locked, liveOwner(l), createdByValue(l))
}

// liveOwner returns the value of the owner_id column. A deleted link has none.
func liveOwner(l *link.Link) any {
	if l.Deleted {
		return nil
	}
	return nullIfZero(l.Owner)
}

// createdByValue returns the value of the created_by column, which is NULL as long as the creator is the owner.
func createdByValue(l *link.Link) any {
	if l.Deleted || l.CreatedBy == l.OwnerName {
		return nil
	}
	return l.CreatedBy
}

// newLinkValues returns the arguments for newLinkColumns.
func newLinkValues(l *link.Link) []any {
	return append(editableValues(l), l.ID, l.Domain, l.Key().Code, l.Code, int64(l.Kind), l.CreatedAt.UnixMilli())
}

func joinTags(l *link.Link) string { return strings.Join(l.Tags, tagSeparator) }
