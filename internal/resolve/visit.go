package resolve

import (
	"context"
	"errors"
	"slices"
	"strings"

	codes "atajo/internal/core/code"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// ResolveVisit returns the link for the code of a visit, whatever its status, or
// link.ErrNotFound. Any other error means that the answer is unknown, so the caller
// must not respond with 404.
//
// It tries the exact code, then an alias in another case, and then both without
// trailing punctuation. A "+" after a link's code asks for its preview, but an
// imported code may itself end in "+", so the code without it is tried last.
//
// Each attempt is cached under the key that it looked up, so a misspelling never
// has an entry for the link that a change would miss. All attempts together cost
// one query of the primary.
func (r *Resolver) ResolveVisit(
	ctx context.Context, domain int64, code string, hints Hints,
) (route *link.Route, isPreview bool, err error) {
	v := newVisit(domain, code, hints)
	defer r.release(v)
	for _, s := range v.spellings {
		route, err = r.resolveExactOrAlias(ctx, v, s)
		if !errors.Is(err, link.ErrNotFound) {
			return route, s.isPreview, err
		}
	}
	return nil, false, link.ErrNotFound
}

// resolveExactOrAlias returns the link with exactly this spelling, or else an alias
// that differs from it only in case.
func (r *Resolver) resolveExactOrAlias(ctx context.Context, v *visit, s spelling) (*link.Route, error) {
	route, exactErr := r.get(ctx, v, link.Key{Domain: v.domain, Code: s.code})
	if exactErr == nil {
		return route, nil
	}
	if s.folded == s.code {
		return nil, exactErr
	}

	route, err := r.get(ctx, v, link.Key{Domain: v.domain, Code: s.folded})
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
	spellings []spelling // in the order in which they are tried

	// The last query of the primary also read prefetchedKeys, for later attempts.
	prefetchedKeys []link.Key
	prefetched     sqldb.RouteSet

	lane       int  // in which the visit waits for admission
	needsToken bool // false for an issued code, and once the visit has waited
	hasToken   bool
	admitErr   error
	missed     bool // The primary was asked for a key that it does not have.
	loaded     bool // A link was loaded.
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
	if v.hasToken {
		r.admission.release(v.missed && !v.loaded)
	}
}

// spelling is a code that a visit may have meant.
type spelling struct {
	code      string
	folded    string // the key that an alias with this code has
	isPreview bool
}

func newVisit(domain int64, code string, hints Hints) *visit {
	v := &visit{domain: domain, lane: laneFor(hints, codes.IsWellFormed(code)), needsToken: !hints.Issued}
	v.addSpellings(code, false)
	if previewed, ok := strings.CutSuffix(link.TrimPunctuation(code), "+"); ok {
		v.addSpellings(strings.Clone(previewed), true)
	}
	return v
}

// addSpellings adds code with and without its trailing punctuation.
func (v *visit) addSpellings(code string, isPreview bool) {
	v.addSpelling(code, isPreview)
	if trimmed := link.TrimPunctuation(code); trimmed != code {
		// Without the clone, the cache key would keep all of code in memory, and the
		// cache would count only the trimmed part.
		v.addSpelling(strings.Clone(trimmed), isPreview)
	}
}

func (v *visit) addSpelling(code string, isPreview bool) {
	if link.Storable(code) {
		v.spellings = append(v.spellings, spelling{code: code, folded: link.Fold(code), isPreview: isPreview})
	}
}

// keysFrom returns one of the visit's keys, followed by those that are tried after it.
func (v *visit) keysFrom(first link.Key) []link.Key {
	keys := make([]link.Key, 0, 2*len(v.spellings))
	for _, s := range v.spellings {
		keys = append(keys, link.Key{Domain: v.domain, Code: s.code}, link.Key{Domain: v.domain, Code: s.folded})
	}
	keys = slices.Compact(keys)
	return keys[slices.Index(keys, first):]
}

// prefetchedValue returns what the primary had for key at an earlier attempt, if
// that attempt read the key.
func (v *visit) prefetchedValue(key link.Key) (value link.VersionedRoute, ok bool) {
	if !slices.Contains(v.prefetchedKeys, key) {
		return link.VersionedRoute{}, false
	}
	value, err := v.prefetched.Get(key)
	return value, err == nil
}
