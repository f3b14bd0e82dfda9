package sqldb

import (
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// LinkFilter selects the links of a list or a count. Owners must be set. Any other field that is zero selects all.
type LinkFilter struct {
	Owners       auth.Owners
	Domain       *int64
	Search       string // part of the code, target, title or a tag, in any case
	WithTags     TagSet
	WithoutTags  TagSet
	CreatedFrom  time.Time // inclusive
	CreatedTo    time.Time // inclusive
	UnexpiredAt  time.Time
	NotExhausted bool // leaves out the links that have reached their click limit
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
	return f.Domain == nil && f.Search == "" && len(f.WithTags.Names) == 0 && len(f.WithoutTags.Names) == 0 &&
		f.CreatedFrom.IsZero() && f.CreatedTo.IsZero() && f.UnexpiredAt.IsZero() && !f.NotExhausted
}

// addFilter adds the conditions of f on the links table, whose alias is l. It leaves out Owners, which the choice
// of index covers: see indexFor.
func (w *where) addFilter(d *dialect, f LinkFilter) {
	if f.Domain != nil {
		// Adding 0 hides the column from the planner, which then stays on the index that was chosen for it.
		w.add(`l.domain_id + 0 = %s`, *f.Domain)
	}
	if f.Search != "" {
		w.addSearch(d, f.Search)
	}
	// The planner can go from wanted tags to their links, but must probe each link for unwanted ones.
	if len(f.WithTags.Names) > 0 {
		w.add(w.tagCondition(f.WithTags, `l.id IN (SELECT link_id FROM link_tags WHERE tag IN (%s))`))
	}
	if len(f.WithoutTags.Names) > 0 {
		w.add(`NOT ` + w.tagCondition(f.WithoutTags, `EXISTS (
			SELECT 1 FROM link_tags x WHERE x.tag IN (%s) AND x.created_at = l.created_at AND x.link_id = l.id)`))
	}
	if !f.CreatedFrom.IsZero() {
		w.add(`l.created_at >= %s`, f.CreatedFrom.UnixMilli())
	}
	if !f.CreatedTo.IsZero() {
		w.add(`l.created_at <= %s`, f.CreatedTo.UnixMilli())
	}
	if !f.UnexpiredAt.IsZero() {
		w.add(`(l.expires_at IS NULL OR l.expires_at > %s)`, f.UnexpiredAt.UnixMilli())
	}
	if f.NotExhausted {
		w.add(`NOT EXISTS (SELECT 1 FROM link_limits m WHERE m.link_id = l.id AND m.spent >= m.allowed)`)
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

// addSearch adds the condition that a link's code, title, tags or target contain the text, in any case.
func (w *where) addSearch(d *dialect, text string) {
	folded := w.bind(likePattern(link.Fold(text)))
	encoded := percentEncode(text)
	matches := []string{
		like(`l.key`, d.likeNoCase, folded),
		like(`l.words`, `LIKE`, folded),
		like(`l.url`, d.likeNoCase, w.bind(likePattern(encoded))),
	}
	// A target holds letters outside ASCII percent-encoded, where their case matters. Targets are most of what a
	// search reads, so the lower-case spelling is tried only if it is a different pattern.
	if lower := percentEncode(strings.ToLower(text)); !strings.EqualFold(lower, encoded) {
		matches = append(matches, like(`l.url`, d.likeNoCase, w.bind(likePattern(lower))))
	}
	w.add(`(` + strings.Join(matches, ` OR `) + `)`)
}

// percentEncode encodes the bytes that a stored target never holds as they are.
func percentEncode(text string) string {
	var encoded []byte
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' {
			encoded = fmt.Appendf(encoded, "%%%02X", c)
		} else {
			encoded = append(encoded, c)
		}
	}
	return string(encoded)
}
