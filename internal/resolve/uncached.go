package resolve

import (
	"context"
	"errors"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Uncached is Resolver.ResolveVisit without caches or admission. It takes one query, whether or not there is such a
// link, and a second one only for a very large link. The caller must limit its rate.
func Uncached(ctx context.Context, routes *sqldb.RouteReader, domain int64, code string) (Match, error) {
	v := newVisit(domain, code, Hints{})
	set, err := routes.Read(ctx, v.keys())
	if err != nil {
		return Match{}, err
	}
	return v.match(func(key link.Key) (*link.Route, error) {
		value, err := set.Get(key)
		if errors.Is(err, sqldb.ErrLargeRoute) {
			value, err = routes.ReadLarge(ctx, key)
		}
		if err == nil && value.Route == nil {
			return nil, link.ErrNotFound
		}
		return value.Route, err
	})
}
