package click

import (
	"slices"

	"atajo/internal/core/auth"
)

// Kind says whose clicks a Selection covers.
type Kind uint8

// These are the kinds of clicks.
const (
	PeopleAndBots Kind = iota
	OnlyPeople
	OnlyBots
)

// Selection describes a set of single clicks. A click must meet every condition.
type Selection struct {
	// Owners must be set.
	Owners auth.Owners
	// Links lists IDs in ascending order. Nil selects any link, and an empty list none.
	Links []int64
	// Domains lists IDs. Nil selects any domain.
	Domains []int64
	// From and To are Unix seconds. To is exclusive.
	From, To int64
	Kind     Kind
	// Names lists, for each dimension, the names of which a click must have one. Nil selects
	// any. A condition on any dimension but BotNames selects only people, as in a breakdown.
	// There can be none on Targets.
	Names [NumDimensions][]string
	// Moves lists the links whose clicks may be stored under another owner than the one that Owners goes by.
	// The click log fills it in for each query.
	Moves Moves
}

// SingleLink returns the link's ID and true if s lists exactly one link.
func (s *Selection) SingleLink() (int64, bool) {
	if len(s.Links) != 1 {
		return 0, false
	}
	return s.Links[0], true
}

// ExcludesBots reports whether s selects only people, by its Kind or by its Names.
func (s *Selection) ExcludesBots() bool {
	for d, names := range s.Names {
		if names != nil && Dimension(d) != BotNames {
			return true
		}
	}
	return s.Kind == OnlyPeople
}

// Overlaps reports whether the range of time includes a second of span.
func (s *Selection) Overlaps(span Span) bool { return span.Last >= s.From && span.First < s.To }

func (s *Selection) includes(source Source) bool {
	if !s.Owners.Includes(s.Moves.ownerOf(source)) {
		return false
	}
	if s.Domains != nil && !slices.Contains(s.Domains, source.Domain) {
		return false
	}
	_, isListed := slices.BinarySearch(s.Links, source.Link)
	return isListed || s.Links == nil
}
