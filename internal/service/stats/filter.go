package stats

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// These are the filters that are not a Dimension.
const (
	FilterBot    = "bot" // "true" or "false"
	FilterTag    = "tag"
	FilterDomain = "domain"
)

// maxTaggedLinks bounds the links that a filter by tag may select.
const maxTaggedLinks = 2_000_000

// Filter selects clicks, as the user wrote it. It holds the values of each filter by its name, which is one of
// FilterNames. A click must have one of the values of every filter.
type Filter map[string][]string

// FilterNames returns the names of all filters. FilterTag and FilterDomain come last, and apply only to many links.
func FilterNames() []string {
	var names []string
	for _, d := range Dimensions() {
		names = append(names, d.Filter)
	}
	return append(names, FilterBot, FilterTag, FilterDomain)
}

// SelectOfLink returns the clicks of one link that a filter selects, without a range of time. The caller must have
// checked that the principal may see the link.
func (s *Service) SelectOfLink(ctx context.Context, l *link.Link, filter Filter) (click.Selection, error) {
	selection := click.Selection{Owners: auth.AllOwners(), Links: []int64{l.ID}}
	if l.Owner != auth.NoOwner {
		selection.Owners = auth.OwnedBy(l.Owner) // The log is sorted by owner first.
	}
	err := s.applyFilter(ctx, &selection, filter)
	return selection, err
}

// SelectOfOwners returns the clicks of some owners' links that a filter selects, without a range of time.
func (s *Service) SelectOfOwners(ctx context.Context, owners auth.Owners, filter Filter) (click.Selection, error) {
	selection := click.Selection{Owners: owners}
	err := s.applyFilter(ctx, &selection, filter)
	return selection, err
}

func (s *Service) applyFilter(ctx context.Context, selection *click.Selection, filter Filter) error {
	for _, d := range Dimensions() {
		for _, name := range filter[d.Filter] {
			selection.Names[d.ID] = append(selection.Names[d.ID], name)
			if name == d.EmptyName && d.ID != click.BotNames {
				selection.Names[d.ID] = append(selection.Names[d.ID], "")
			}
		}
	}
	for _, value := range filter[FilterBot] {
		selection.Kind = click.OnlyPeople
		if value == "true" {
			selection.Kind = click.OnlyBots
		}
	}
	for _, name := range filter[FilterDomain] {
		domain, err := s.domains.Lookup(name)
		if err != nil {
			return err
		}
		selection.Domains = append(selection.Domains, domain.ID)
	}
	if tags := filter[FilterTag]; len(tags) > 0 {
		ids, ok, err := s.db.Tags.LinkIDs(ctx, selection.Owners, tags, maxTaggedLinks)
		if err != nil {
			return err
		}
		if !ok {
			return errs.Invalid(FilterTag, "selects more than %d links; ask for fewer tags, or one owner", maxTaggedLinks)
		}
		selection.Links = ids
	}
	return nil
}
