package stats

import (
	"context"
	"maps"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
)

// These are the filters that are not a Dimension.
const (
	FilterBot    = "bot" // "true" or "false"
	FilterTag    = "tag"
	FilterDomain = "domain"
)

const (
	// MaxFilterValues is how many values one filter may have.
	MaxFilterValues = 100
	// maxFilterValueLength is in characters. It leaves room for a URL that is pasted as a referrer.
	maxFilterValueLength = 1000
	// maxTaggedLinks bounds the links that a filter by tag may select.
	maxTaggedLinks = 2_000_000
)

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
	for _, name := range []string{FilterTag, FilterDomain} {
		if len(filter[name]) > 0 {
			return click.Selection{}, errs.Invalid(name, "chooses among many links; leave it out for one link")
		}
	}
	owners := auth.AllOwners()
	if l.Owner != auth.NoOwner {
		owners = auth.OwnedBy(l.Owner) // The log is sorted by owner first.
	}
	selection, err := s.SelectOfOwners(ctx, owners, filter)
	selection.Links = []int64{l.ID}
	return selection, err
}

// SelectOfOwners returns the clicks of some owners' links that a filter selects, without a range of time.
func (s *Service) SelectOfOwners(ctx context.Context, owners auth.Owners, filter Filter) (click.Selection, error) {
	filter, err := filter.clean()
	if err != nil {
		return click.Selection{}, err
	}
	selection := click.Selection{Owners: owners}
	selection.Names, err = filter.names()
	if err != nil {
		return click.Selection{}, err
	}
	selection.Kind, err = filter.kind()
	if err != nil {
		return click.Selection{}, err
	}
	selection.Domains, err = s.domainIDs(filter[FilterDomain])
	if err != nil {
		return click.Selection{}, err
	}
	selection.Links, err = s.taggedLinks(ctx, owners, filter[FilterTag])
	return selection, err
}

// clean checks the rules that all filters share, and returns a copy whose values are trimmed.
func (f Filter) clean() (Filter, error) {
	known := FilterNames()
	cleaned := Filter{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !slices.Contains(known, name) {
			return nil, errs.Invalid("filter", "%.80q is not a filter; use %s", name, strings.Join(known, ", "))
		}
		if len(f[name]) > MaxFilterValues {
			return nil, errs.Invalid(name, "is given %d times; a filter takes at most %d values",
				len(f[name]), MaxFilterValues)
		}
		for _, value := range f[name] {
			if err := validate.Line(name, value, maxFilterValueLength); err != nil {
				return nil, err
			}
			value = strings.TrimSpace(value)
			if value == "" {
				return nil, emptyValueError(name)
			}
			cleaned[name] = append(cleaned[name], value)
		}
	}
	return cleaned, nil
}

func emptyValueError(filterName string) error {
	for _, d := range Dimensions() {
		if d.Filter == filterName {
			return errs.Invalid(filterName,
				"is empty; leave it out, or write %s for the clicks without one", d.EmptyName)
		}
	}
	return errs.Invalid(filterName, "is empty; give it a value, or leave it out")
}

// names returns the value of click.Selection.Names.
func (f Filter) names() (names [click.NumDimensions][]string, err error) {
	for _, d := range Dimensions() {
		for _, value := range f[d.Filter] {
			recorded, err := d.recordedNames(value)
			if err != nil {
				return names, err
			}
			names[d.ID] = append(names[d.ID], recorded...)
		}
	}
	return names, nil
}

// kind returns whose clicks FilterBot selects.
func (f Filter) kind() (click.Kind, error) {
	var wantsBots, wantsPeople bool
	for _, value := range f[FilterBot] {
		switch strings.ToLower(strings.TrimSpace(value)) {
		case "true":
			wantsBots = true
		case "false":
			wantsPeople = true
		default:
			return 0, errs.Invalid(FilterBot, "%.80q is neither true nor false", value)
		}
	}
	switch {
	case wantsBots == wantsPeople:
		return click.PeopleAndBots, nil
	case wantsBots:
		return click.OnlyBots, nil
	default:
		return click.OnlyPeople, nil
	}
}

// domainIDs returns the IDs of the named domains, or nil if there are no names.
func (s *Service) domainIDs(names []string) ([]int64, error) {
	var ids []int64
	for _, name := range names {
		domain, err := s.domains.Lookup(name)
		if err != nil {
			return nil, errs.Invalid(FilterDomain, "%v", err)
		}
		ids = append(ids, domain.ID)
	}
	return ids, nil
}

// taggedLinks returns the IDs of the owners' links that have any of the tags, or nil if there are no tags.
func (s *Service) taggedLinks(ctx context.Context, owners auth.Owners, tags []string) ([]int64, error) {
	if len(tags) == 0 {
		return nil, nil
	}
	ids, ok, err := s.db.Tags.LinkIDs(ctx, owners, tags, maxTaggedLinks)
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, errs.Invalid(FilterTag,
			"selects more than %d links; ask for fewer tags, or one owner", maxTaggedLinks)
	}
	return ids, nil
}

// narrowing returns the name of a filter that leaves clicks out, or "" if there is none. f must be valid.
func (f Filter) narrowing() string {
	kind, _ := f.kind()
	for _, name := range FilterNames() {
		if len(f[name]) == 0 {
			continue
		}
		if name != FilterBot || kind != click.PeopleAndBots {
			return name
		}
	}
	return ""
}
