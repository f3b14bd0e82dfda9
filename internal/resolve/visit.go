package resolve

import (
	"cmp"
	"context"
	"errors"
	"slices"

	codes "atajo/internal/core/code"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// keysPerToken is how many keys of a miss one token of admission pays for. Only a very deep path has more.
const keysPerToken = 32

// Match is the link that a visit leads to.
type Match struct {
	Route *link.Route
	// IsPreview is true if the link's code was followed by "+".
	IsPreview bool
	// AddedPathStart is 0 if the link matches the visit's whole code. Otherwise the link forwards paths, and this is
	// the offset in the visit's code of what follows the link's code and its slash.
	AddedPathStart int
}

// ResolveVisit returns the link for the code of a visit, whatever its status, or
// link.ErrNotFound. Any other error means that the answer is unknown, so the caller
// must not respond with 404.
//
// It tries the spellings of the whole code (spellings.go), each exactly and then as
// an alias in another case. Then it tries the parts before each slash, the longest
// first, for a link that forwards paths (forward.go).
//
// Each attempt is cached under the key that it looked up, so a misspelling never
// has an entry for the link that a change would miss. All attempts together cost
// one query of the primary.
func (r *Resolver) ResolveVisit(ctx context.Context, domain int64, code string, hints Hints) (Match, error) {
	v := newVisit(domain, code, hints)
	defer r.release(v)
	if forwarder, p := r.cachedForwarder(domain, v.prefixes); forwarder != nil {
		return r.matchBelow(ctx, v, forwarder, p)
	}
	match, err := r.match(ctx, v)
	if err == nil && match.AddedPathStart > 0 {
		r.prepareForwarding(ctx, v)
	}
	return match, err
}

// getFunc returns the link with exactly the given key, or link.ErrNotFound.
type getFunc func(link.Key) (*link.Route, error)

// match is visit.match through the caches.
func (r *Resolver) match(ctx context.Context, v *visit) (Match, error) {
	return v.match(func(key link.Key) (*link.Route, error) { return r.get(ctx, v, key) })
}

// match tries the visit's spellings in order.
func (v *visit) match(get getFunc) (Match, error) {
	route, s, err := v.matchWhole(get)
	if errors.Is(err, link.ErrNotFound) {
		return v.matchPrefix(get, nil)
	}
	whole := Match{Route: route, IsPreview: s.isPreview}
	if err != nil || !route.Deleted && !s.dropsPath {
		return whole, err
	}

	// The link gives way to one that forwards the path, which may be itself.
	var deleted *link.Route
	if route.Deleted {
		deleted = route
	}
	forwarded, err := v.matchPrefix(get, deleted)
	if errors.Is(err, link.ErrNotFound) {
		return whole, nil
	}
	return forwarded, err
}

// matchWhole returns the first spelling of the visit's whole code that has a link, and that link.
func (v *visit) matchWhole(get getFunc) (*link.Route, spelling, error) {
	for _, s := range v.spellings {
		route, err := v.resolveExactOrAlias(get, s)
		if !errors.Is(err, link.ErrNotFound) {
			return route, s, err
		}
	}
	return nil, spelling{}, link.ErrNotFound
}

// matchPrefix returns the link with the longest code among those that forward paths. deleted is the deleted link
// that has the visit's whole code, if any.
//
// A deleted link's code stays reserved, so visits to it or below it go to no other account's link.
func (v *visit) matchPrefix(get getFunc, deleted *link.Route) (Match, error) {
	for _, p := range slices.Backward(v.prefixes) {
		for _, s := range p.spellings {
			route, err := v.resolveExactOrAlias(get, s)
			switch {
			case errors.Is(err, link.ErrNotFound):
			case err != nil:
				return Match{}, err
			case route.Deleted:
				deleted = cmp.Or(deleted, route)
			case route.ForwardsPath() && deleted != nil && route.Owner != deleted.Owner:
				return Match{}, link.ErrNotFound
			case route.ForwardsPath():
				return Match{Route: route, AddedPathStart: p.length + len("/")}, nil
			}
		}
	}
	return Match{}, link.ErrNotFound
}

// resolveExactOrAlias returns the link with exactly this spelling, or else an alias
// that differs from it only in case.
func (v *visit) resolveExactOrAlias(get getFunc, s spelling) (*link.Route, error) {
	route, exactErr := get(link.Key{Domain: v.domain, Code: s.code})
	if exactErr == nil {
		return route, nil
	}
	if s.folded == s.code {
		return nil, exactErr
	}

	route, err := get(link.Key{Domain: v.domain, Code: s.folded})
	switch {
	case err == nil && route.Code == s.code:
		// No other link can have this spelling, so it does not matter whether the
		// first look-up failed.
		return route, nil
	case !errors.Is(exactErr, link.ErrNotFound):
		// There may be a link with the exact code, which would take precedence.
		return nil, exactErr
	case err != nil:
		return nil, err
	case route.Kind != link.Alias:
		// Other kinds of code are case-sensitive.
		return nil, link.ErrNotFound
	default:
		return route, nil
	}
}

// visit is the state of one call of ResolveVisit.
type visit struct {
	domain    int64
	spellings []spelling // of the whole code, in the order in which they are tried
	prefixes  []prefix   // They are tried from the last to the first.

	// subtrees tell which links there are at and below a cached link that forwards paths.
	subtrees []*subtree
	// offlineErr, if it is set, keeps the visit to the local caches. It is the result for a key that they cannot tell.
	offlineErr error
	// presumesAbsent makes such a key "not found" instead, unless something says that a link has it.
	presumesAbsent bool

	// prefetched is the result of the last query of the primary, which also read the keys of all later attempts.
	prefetched     sqldb.RouteSet
	prefetchedKeys int

	lane       int  // in which the visit waits for admission
	needsToken bool // false for an issued code, and once the visit has waited
	hasToken   bool
	admitErr   error
	missed     bool // The primary was asked for a key that it does not have.
	loaded     bool // A link was loaded.
}

func newVisit(domain int64, code string, hints Hints) *visit {
	return &visit{
		domain:     domain,
		spellings:  wholeSpellings(code),
		prefixes:   prefixesOf(code),
		lane:       laneFor(hints, codes.IsWellFormed(code)),
		needsToken: !hints.Issued,
	}
}

// admit returns when the visit may leave the local caches. Only its first call waits.
func (r *Resolver) admit(ctx context.Context, v *visit) error {
	if v.needsToken {
		v.needsToken = false
		v.admitErr = r.admission.acquire(ctx, v.lane)
		v.hasToken = v.admitErr == nil
	}
	return v.admitErr
}

// release ends a visit's admission. A new misspelling of a cached link counts as an
// unknown code, because a scanner can make up any number of them.
func (r *Resolver) release(v *visit) {
	if !v.hasToken {
		return
	}
	missed := v.missed && !v.loaded
	if missed && v.prefetchedKeys > keysPerToken {
		r.admission.charge(v.prefetchedKeys / keysPerToken)
	}
	r.admission.release(missed)
}

// keysFrom returns one of the visit's keys, followed by those that are tried after it.
func (v *visit) keysFrom(first link.Key) []link.Key {
	keys := v.keys()
	return keys[slices.Index(keys, first):]
}

// keys returns all keys that the visit may try, in order.
func (v *visit) keys() []link.Key {
	keys := make([]link.Key, 0, 2*len(v.spellings)+4*len(v.prefixes))
	add := func(spellings []spelling) {
		for _, s := range spellings {
			keys = append(keys, link.Key{Domain: v.domain, Code: s.code}, link.Key{Domain: v.domain, Code: s.folded})
		}
	}
	add(v.spellings)
	for _, p := range slices.Backward(v.prefixes) {
		add(p.spellings)
	}
	return slices.Compact(keys)
}

// prefetchedValue returns what the primary had for key, if an earlier attempt has asked it.
func (v *visit) prefetchedValue(key link.Key) (value link.VersionedRoute, ok bool) {
	if v.prefetchedKeys == 0 {
		return link.VersionedRoute{}, false
	}
	value, err := v.prefetched.Get(key)
	return value, err == nil
}
