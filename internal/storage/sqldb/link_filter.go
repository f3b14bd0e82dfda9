package sqldb

import (
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/search"
)

// LinkFilter selects the links of a list or a count. Owners must be set. Any other field that is zero selects all.
type LinkFilter struct {
	Owners       auth.Owners
	Domain       *int64
	Search       search.Query
	WithTags     TagSet
	WithoutTags  TagSet
	CreatedFrom  time.Time // inclusive
	CreatedTo    time.Time // inclusive
	UnexpiredAt  time.Time
	NotExhausted bool // leaves out the links that have reached their click limit
	ExternalID   string
	// Opened selects by link.Link.Opened. Only List and EachMatching take it.
	Opened *bool
	// Anonymous selects the links that have no owner, or those that have one.
	Anonymous *bool
	// Maker selects by link.Link.Maker.
	Maker string

	// hasOwnerlessIndex is true if ownerless_links is known to be complete.
	hasOwnerlessIndex bool

	isAlias *bool
	// candidates, unless it is nil, has the positions of all links that match Search, and perhaps of some others.
	candidates []Position
}

// TagSet matches the links that have any of its tags or, if All is set, all of them.
type TagSet struct {
	Names []string
	All   bool
}

// OneTag returns the TagSet for a single tag, or the empty TagSet if the name is empty.
func OneTag(name string) TagSet {
	if name == "" {
		return TagSet{}
	}
	return TagSet{Names: []string{name}}
}

// selectsAll reports whether f has no condition other than its Owners.
func (f LinkFilter) selectsAll() bool {
	return f.Domain == nil && len(f.Search) == 0 && len(f.WithTags.Names) == 0 && len(f.WithoutTags.Names) == 0 &&
		f.CreatedFrom.IsZero() && f.CreatedTo.IsZero() && f.UnexpiredAt.IsZero() && !f.NotExhausted &&
		f.ExternalID == "" && f.Opened == nil && f.isAlias == nil && f.Anonymous == nil && f.Maker == ""
}

// addFilter adds the conditions of f on the links table, whose alias is l. It leaves out Owners and ExternalID,
// which the choice of index covers: see indexFor.
func (w *where) addFilter(d *dialect, f LinkFilter) { w.addFilterOn(d, f, `l.created_at`) }

// addChunkFilter is addFilter for one chunk. It keeps the planner from seeking by the filter's times, which are looser
// than the ends of the chunk.
func (w *where) addChunkFilter(d *dialect, f LinkFilter) { w.addFilterOn(d, f, `l.created_at + 0`) }

func (w *where) addFilterOn(d *dialect, f LinkFilter, createdAt string) {
	if f.Domain != nil {
		// Adding 0 hides the column from the planner, which then stays on the index that was chosen for it.
		w.add(`l.domain_id + 0 = %s`, *f.Domain)
	}
	for _, word := range f.Search {
		w.addSearchWord(d, word)
	}
	// If any of some tags will do, the planner can go from them to their links. Otherwise it must probe each link.
	const probe = `EXISTS (
		SELECT 1 FROM link_tags x WHERE x.tag IN (%s) AND x.created_at = l.created_at AND x.link_id = l.id)`
	switch {
	case len(f.WithTags.Names) == 0:
	case f.WithTags.All:
		w.add(w.tagCondition(f.WithTags, probe))
	default:
		w.add(w.tagCondition(f.WithTags, `l.id IN (SELECT link_id FROM link_tags WHERE tag IN (%s))`))
	}
	if len(f.WithoutTags.Names) > 0 {
		w.add(`NOT ` + w.tagCondition(f.WithoutTags, probe))
	}
	if f.Opened != nil {
		w.addOpened(d, *f.Opened)
	}
	if f.Anonymous != nil {
		w.add(`(l.owner_id IS NULL) = %s`, *f.Anonymous)
	}
	if f.Maker != "" {
		w.addMaker(f.Maker)
	}
	if f.isAlias != nil {
		w.add(`(l.kind = %s) = %s`, int64(link.Alias), *f.isAlias)
	}
	if !f.CreatedFrom.IsZero() {
		w.add(createdAt+` >= %s`, f.CreatedFrom.UnixMilli())
	}
	if !f.CreatedTo.IsZero() {
		w.add(createdAt+` <= %s`, f.CreatedTo.UnixMilli())
	}
	if !f.UnexpiredAt.IsZero() {
		w.add(`(l.expires_at IS NULL OR l.expires_at > %s)`, f.UnexpiredAt.UnixMilli())
	}
	if f.NotExhausted {
		w.add(`NOT EXISTS (SELECT 1 FROM link_limits m WHERE m.link_id = l.id AND m.spent >= m.allowed)`)
	}
}

// addOpened adds the condition for LinkFilter.Opened. SQL cannot read queued totals, so it lets through the links that
// those may decide, and LinkFilter.matchesQueued must follow.
func (w *where) addOpened(d *dialect, wanted bool) {
	isOpened := `COALESCE((SELECT clicks > bots + imported FROM link_totals WHERE link_id = l.id), FALSE)`
	switch {
	case d.hasRowLocks:
		isOpened += ` OR l.id IN (SELECT link_id FROM deferred_totals WHERE clicks > bots)`
	case d.queuesTotals && wanted:
		isOpened += ` OR EXISTS (SELECT 1 FROM queued_totals WHERE shard = l.id / 64 %% 256)`
	}
	w.add(`(`+isOpened+`) = %s`, wanted)
}

// matchesQueued reports whether a link that has passed addFilter still matches with its queued totals.
func (f LinkFilter) matchesQueued(d *dialect, l *link.Link) bool {
	return f.Opened == nil || !d.queuesTotals || l.Opened() == *f.Opened
}

// startOfCreated returns the position after which a read of an index by age starts: the given one, or the near end of
// the filter's times of creation if that is further on.
func (f LinkFilter) startOfCreated(d direction, after *Position) *Position {
	switch {
	case d == ascending && !f.CreatedFrom.IsZero() && (after == nil || after.Rank < f.CreatedFrom.UnixMilli()):
		return &Position{Rank: f.CreatedFrom.UnixMilli()}
	case d == descending && !f.CreatedTo.IsZero() && (after == nil || after.Rank > f.CreatedTo.UnixMilli()):
		return &Position{Rank: f.CreatedTo.UnixMilli() + 1}
	default:
		return after
	}
}

// endsIn reports whether a chunk of an index by age reaches beyond the filter's times of creation.
func (f LinkFilter) endsIn(c chunk) bool {
	switch {
	case c.last == nil:
		return true
	case c.direction == ascending:
		return !f.CreatedTo.IsZero() && c.last.Rank > f.CreatedTo.UnixMilli()
	default:
		return !f.CreatedFrom.IsZero() && c.last.Rank < f.CreatedFrom.UnixMilli()
	}
}

// tagCondition returns the condition under which a link matches a TagSet. hasAnyOf is the condition under which it
// has any tag of a list, with %s in place of the list.
func (w *where) tagCondition(set TagSet, hasAnyOf string) string {
	placeholders := bindEach(w, set.Names)
	if !set.All {
		return `(` + fmt.Sprintf(hasAnyOf, strings.Join(placeholders, `, `)) + `)`
	}
	var conditions []string
	for _, placeholder := range placeholders {
		conditions = append(conditions, fmt.Sprintf(hasAnyOf, placeholder))
	}
	return `(` + strings.Join(conditions, ` AND `) + `)`
}
