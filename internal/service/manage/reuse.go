package manage

import (
	"reflect"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// Find asks for an existing link in place of a new one, whatever its options. It
// must be a working link of the caller's with the target, alias, options and tags
// of the request. Calls that overlap get one link.
type Find struct {
	// AnyForwardQuery is for a caller who did not say whether to forward the query.
	AnyForwardQuery bool
}

// accepts reports whether l can stand in for wanted, whose owner, domain, target
// and alias it has.
func (f Find) accepts(l, wanted *link.Link) bool {
	have, want := l.Opts(), wanted.Opts()
	if f.AnyForwardQuery {
		want.ForwardQuery = have.ForwardQuery
	}
	lacksTag := slices.ContainsFunc(wanted.Tags, func(tag string) bool { return !slices.Contains(l.Tags, tag) })
	return !l.Disabled && !l.Locked && l.Private() == wanted.Private() && !lacksTag &&
		l.ExpiresAt.Equal(wanted.ExpiresAt) && reflect.DeepEqual(have, want)
}

// reusedAs returns what a caller may learn of an existing link that stands in for
// a new one. A key that cannot read links learns where it is, and nothing of what
// others have written on it or how it has done.
func reusedAs(c auth.Principal, l *link.Link) *link.Link {
	if c.Scope.Includes(auth.ScopeRead) {
		return l
	}
	return &link.Link{Route: l.Route, DomainName: l.DomainName, OwnerName: l.OwnerName, CreatedAt: l.CreatedAt}
}
