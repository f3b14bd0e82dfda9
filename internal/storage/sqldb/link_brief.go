package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"

	"atajo/internal/core/link"
)

// BriefLink is the part of a link that is shown with each of its single clicks.
type BriefLink struct {
	ID, Owner  int64
	DomainName string // empty for the default domain
	Code       string
	ExternalID string
	URL        string
	HasOptions bool
}

// ListBrief returns the links that have the given IDs and are not deleted, in no particular order.
func (s *LinkStore) ListBrief(ctx context.Context, ids []int64) ([]BriefLink, error) {
	scanBrief := func(row scanner) (l BriefLink, err error) {
		var (
			owner      sql.NullInt64
			domainName sql.NullString
		)
		err = row.Scan(&l.ID, &owner, &domainName, &l.Code, &l.ExternalID, &l.URL, &l.HasOptions)
		l.Owner = owner.Int64
		l.DomainName = domainName.String
		return l, err
	}
	links, err := collect(ctx, s.reads, scanBrief, `
		SELECT l.id, l.owner_id, d.name, l.code, COALESCE(`+externalIDColumn+`, ''), l.url, octet_length(l.options) > 0
		FROM links l LEFT JOIN domains d ON d.id = l.domain_id
		WHERE l.id `+s.dialect.inIntegerArray+` AND NOT l.deleted`, jsonArray(ids))
	return links, wrap("read links", err)
}

// EachTarget calls visit with every present target of the links that have the given IDs. The options of a link can
// take megabytes, so it holds only one link at a time. It holds a connection too, so visit must not wait.
func (s *LinkStore) EachTarget(ctx context.Context, ids []int64, visit func(linkID int64, url string)) error {
	if len(ids) == 0 {
		return nil
	}
	visitRow := func(row scanner) error {
		var (
			route   link.Route
			options sql.RawBytes
		)
		if err := row.Scan(&route.ID, &route.URL, &options); err != nil {
			return err
		}
		if len(options) > 0 {
			if err := json.Unmarshal(options, &route.Options); err != nil {
				return err
			}
		}
		for url := range route.Targets() {
			visit(route.ID, url)
		}
		return nil
	}
	err := each(ctx, s.reads, visitRow,
		`SELECT id, url, options FROM links WHERE id `+s.dialect.inIntegerArray+` AND NOT deleted`, jsonArray(ids))
	return wrap("read targets", err)
}
