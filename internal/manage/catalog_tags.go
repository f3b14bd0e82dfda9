package manage

import (
	"cmp"
	"context"

	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/store"
)

const (
	// MaxTagWindow is the most tags that a Catalog returns at once.
	MaxTagWindow = 10_000
	// maxTaggedTotals bounds the memory that TagStats takes.
	maxTaggedTotals = 500_000
)

// TagStats is a tag with the clicks of the links that bear it.
type TagStats struct {
	store.Tag
	Clicks int64
	Bots   int64 // the part of Clicks that programs made
}

// Tags returns a window of those tags of the caller's links that hold the given
// text. An admin gets everybody's, as with Links.
func (k *Catalog) Tags(ctx context.Context, c auth.Caller, search string, w store.Window) (page Numbered[store.Tag], err error) {
	owner, err := k.m.OverviewOwner(ctx, c, "")
	if err := cmp.Or(err, checkText("q", search, maxSearchLength), checkWindow(w, MaxTagWindow)); err != nil {
		return page, err
	}
	sel := store.TagSelection{Owner: owner, Search: search}
	err = k.scan(ctx, func(ctx context.Context) (err error) {
		if page.Total, err = k.m.store.CountTags(ctx, sel); err == nil {
			page.Items, err = k.m.store.TagsIn(ctx, sel, w)
		}
		return err
	})
	return page, err
}

// TagStats adds their clicks to tags that came from Tags, and keeps their order.
func (k *Catalog) TagStats(ctx context.Context, c auth.Caller, tags []store.Tag) ([]TagStats, error) {
	owner, err := k.m.OverviewOwner(ctx, c, "")
	if err != nil {
		return nil, err
	}
	stats, names, byName := make([]TagStats, len(tags)), make([]string, len(tags)), map[string]*TagStats{}
	for i, tag := range tags {
		stats[i].Tag, names[i], byName[tag.Name] = tag, tag.Name, &stats[i]
	}

	err = k.scan(ctx, func(ctx context.Context) error {
		totals, err := k.m.store.TaggedTotals(ctx, owner, names, maxTaggedTotals+1)
		if err != nil {
			return err
		}
		if len(totals) > maxTaggedTotals {
			return link.Invalid("limit", "these tags are on more than %d clicked links; ask for fewer tags at once", maxTaggedTotals)
		}
		ids := make([]int64, len(totals))
		for i, total := range totals {
			ids[i] = total.Link
		}
		bots, err := k.m.store.BotClicks(ctx, ids)
		for _, total := range totals {
			byName[total.Tag].Clicks += total.Clicks
			byName[total.Tag].Bots += min(bots[total.Link], total.Clicks)
		}
		return err
	})
	return stats, err
}
