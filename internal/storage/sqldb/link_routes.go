package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"atajo/internal/core/link"
)

// ErrLargeRoute is the result for a link that RouteReader.Read has left out because of its size. ReadLarge reads it.
var ErrLargeRoute = errors.New("the link is too large to be read in a batch")

// RouteReader looks up links for redirects. It gives a deleted link the account for which its code is reserved as its
// Owner. It is safe for concurrent use.
type RouteReader struct {
	pool       *sql.DB
	query      string // has NULL in place of options that exceed link.LargeBytes
	largeQuery string
}

// newRouteReader returns a reader whose one statement reads links and the database's version, so that all of them come
// from the same snapshot. The result has a row for each link, and one more whose first three columns hold the version.
func newRouteReader(pool *sql.DB, d dialect) *RouteReader {
	padding := strings.Repeat(", NULL", len(new(routeRow).fields())-2)
	const owner = `CASE WHEN l.deleted THEN ` + reservedFor + ` ELSE l.owner_id END`
	query := `
		SELECT l.key, ` + strings.Replace(routeColumns, `l.owner_id`, owner, 1) + ` FROM ` + d.linksByKeys + `
		UNION ALL
		SELECT ` + versionColumns + padding + ` FROM ` + versionTables
	smallOptions := fmt.Sprintf(`CASE WHEN octet_length(l.options) <= %d THEN l.options END`, link.LargeBytes)
	return &RouteReader{pool: pool, query: strings.Replace(query, `l.options`, smallOptions, 1), largeQuery: query}
}

// Connections returns how many calls of Read can run at once. Any more wait for a connection.
func (r *RouteReader) Connections() int { return r.pool.Stats().MaxOpenConnections }

// Read looks up the links with exactly the given keys, in one statement. It also finds deleted links. The code of each
// key must be link.Storable.
func (r *RouteReader) Read(ctx context.Context, keys []link.Key) (RouteSet, error) {
	return r.read(ctx, r.query, keys)
}

// ReadLarge looks up one link of any size.
func (r *RouteReader) ReadLarge(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	set, err := r.read(ctx, r.largeQuery, []link.Key{key})
	if err != nil {
		return link.VersionedRoute{}, err
	}
	return set.Get(key)
}

func (r *RouteReader) read(ctx context.Context, query string, keys []link.Key) (RouteSet, error) {
	var (
		code string
		row  routeRow
	)
	fields := append([]any{&code}, row.fields()...)
	set := RouteSet{Found: make(map[link.Key]FoundRoute, len(keys)/2)}
	hasVersion := false

	err := each(ctx, r.pool, func(result scanner) error {
		// Scan fills the fields in order, so a link with a flag that it cannot convert is still known by its key.
		row.kind.Valid = false
		scanErr := result.Scan(fields...)
		if scanErr != nil && !row.kind.Valid {
			return scanErr
		}
		if isVersionRow := !row.kind.Valid; isVersionRow {
			set.Version = link.Version{Epoch: code, Seq: row.id.Int64, Nonce: row.domain.Int64}
			hasVersion = true
			return nil
		}
		route, err := row.route()
		key := link.Key{Domain: row.domain.Int64, Code: code}
		if !row.options.Valid {
			set.Found[key] = FoundRoute{Err: ErrLargeRoute}
			return nil
		}
		set.Found[key] = FoundRoute{Route: &route, Err: wrap("look up link", errors.Join(scanErr, err))}
		return nil
	}, query, encodeKeys(keys))
	if err == nil && !hasVersion {
		err = sql.ErrNoRows
	}
	if err != nil {
		return RouteSet{}, wrap("look up links", err)
	}
	return set, nil
}

// RouteSet holds the links that one statement has found, and the version of the database that it read.
type RouteSet struct {
	Version link.Version
	Found   map[link.Key]FoundRoute
}

// FoundRoute is a link in a RouteSet.
type FoundRoute struct {
	Route *link.Route
	Err   error // ErrLargeRoute, or why the row could not be decoded; Route is valid only if this is nil
}

// Get returns the result for one of the keys that were read. If no link has the key, the result has a version but a
// nil Route.
func (s RouteSet) Get(key link.Key) (link.VersionedRoute, error) {
	found := s.Found[key]
	if found.Err != nil {
		return link.VersionedRoute{}, found.Err
	}
	return link.VersionedRoute{Route: found.Route, Version: s.Version}, nil
}

// encodeKeys returns the argument of dialect.linksByKeys. It cannot be made from a map, since a code may occur on
// several domains.
func encodeKeys(keys []link.Key) string {
	const typicalKeyBytes = 16
	text := make([]byte, 0, typicalKeyBytes*len(keys))
	text = append(text, '{')
	for i, key := range keys {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendJSONString(text, key.Code)
		text = append(text, ':')
		text = strconv.AppendInt(text, key.Domain, 10)
	}
	return string(append(text, '}'))
}

// appendJSONString appends s, which must be valid UTF-8, as a JSON string.
func appendJSONString(text []byte, s string) []byte {
	text = append(text, '"')
	for _, c := range []byte(s) {
		if c < ' ' || c == '"' || c == '\\' {
			text = fmt.Appendf(text, `\u%04x`, c)
		} else {
			text = append(text, c)
		}
	}
	return append(text, '"')
}
