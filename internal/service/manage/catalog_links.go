package manage

import (
	"cmp"
	"context"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Selection selects among the links that a caller may see. An empty field selects all.
type Selection struct {
	Search        string
	Domain        *string // an empty name is the default domain
	With, Without sqldb.TagSet
	From, To      time.Time // of creation; both are included
	Unexpired     bool
	NotUsedUp     bool
}

// Links returns a window of the selected links.
func (k *Catalog) Links(ctx context.Context, c auth.Principal, s Selection, w sqldb.Window) (page Numbered[*link.Link], err error) {
	owner, err := k.m.OverviewOwner(ctx, c, "")
	if err != nil {
		return page, err
	}
	q, err := k.m.query(Filter{Search: s.Search, Sort: "created"})
	if err := cmp.Or(err, checkTagSet(s.With), checkTagSet(s.Without), checkWindow(w, MaxPageSize)); err != nil {
		return page, err
	}
	sel := sqldb.Selection{Owner: owner, Search: q.Search, With: s.With, Without: s.Without, From: s.From, To: s.To, NotUsedUp: s.NotUsedUp}
	if s.Unexpired {
		sel.UnexpiredAt = q.Now
	}
	if s.Domain != nil {
		domain, unknown := k.m.domainIn(q.Policy, *s.Domain)
		if unknown != nil {
			return page, nil
		}
		sel.Domain = &domain.ID
	}

	err = k.scan(ctx, func(ctx context.Context) (err error) {
		if page.Total, err = k.m.store.Links.Count(ctx, sel); err == nil && w.Limit > 0 && int64(w.Offset) < page.Total {
			page.Items, err = k.m.store.Links.ListWindow(ctx, sel, w)
		}
		return err
	})
	return page, err
}

func checkTagSet(set sqldb.TagSet) error {
	_, err := cleanTags(set.Names)
	return err
}

// Clicks returns the sum of the totals of all links that the caller may see.
func (k *Catalog) Clicks(ctx context.Context, c auth.Principal) (sum int64, err error) {
	owner, err := k.m.OverviewOwner(ctx, c, "")
	if err != nil {
		return 0, err
	}
	err = k.scan(ctx, func(ctx context.Context) (err error) {
		sum, err = k.m.store.Links.SumClicks(ctx, sqldb.Selection{Owner: owner})
		return err
	})
	return sum, err
}
