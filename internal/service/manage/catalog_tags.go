package manage

import (
	"cmp"
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/storage/sqldb"
)

// MaxTagWindow is the most tags that a Catalog returns at once.
const MaxTagWindow = 10_000

// Tags returns a window of those tags of the caller's links that hold the given
// text. An admin gets everybody's, as with Links.
func (k *Catalog) Tags(ctx context.Context, c auth.Principal, search string, w sqldb.Window) (page Numbered[sqldb.Tag], err error) {
	owner, err := k.m.OverviewOwner(ctx, c, "")
	if err := cmp.Or(err, checkText("q", search, maxSearchLength), checkWindow(w, MaxTagWindow)); err != nil {
		return page, err
	}
	sel := sqldb.TagSelection{Owner: owner, Search: search}
	err = k.scan(ctx, func(ctx context.Context) (err error) {
		if page.Total, err = k.m.store.Tags.Count(ctx, sel); err == nil {
			page.Items, err = k.m.store.Tags.ListWindow(ctx, sel, w)
		}
		return err
	})
	return page, err
}

// TagTotals returns the clicks of tags that came from Tags, by name.
func (k *Catalog) TagTotals(ctx context.Context, c auth.Principal, tags []string) (totals map[string]sqldb.Totals, err error) {
	owner, err := k.m.OverviewOwner(ctx, c, "")
	if err != nil {
		return nil, err
	}
	err = k.scan(ctx, func(ctx context.Context) (err error) {
		totals, err = k.m.store.Tags.Totals(ctx, owner, tags)
		return err
	})
	return totals, err
}
