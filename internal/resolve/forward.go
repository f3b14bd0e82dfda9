package resolve

// This file serves the links that forward paths from the local caches.
//
// A visit to jira/ABC-1 goes to the link "jira" only if no link has a longer code, and each visit may add another
// path. So a node caches the keys that there are at and below "jira", as a subtree. A key that is not in the subtree,
// and has not been in the change feed since the subtree was read, has no link.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/link"
)

// errNotCached ends a look-up that may use only the local caches.
var errNotCached = errors.New("the local caches cannot tell")

// CachedBelow is ResolveVisit without I/O, for a code that begins with that of a cached link that forwards paths. It
// returns false for any other code, and if the local caches cannot tell which link wins.
func (r *Resolver) CachedBelow(domain int64, code string) (Match, bool) {
	prefixes := prefixesOf(code)
	forwarder, p := r.cachedForwarder(domain, prefixes)
	if forwarder == nil {
		return Match{}, false
	}
	v := &visit{domain: domain, spellings: wholeSpellings(code), prefixes: prefixes, offlineErr: errNotCached}
	c := r.caches.Load()
	for _, root := range p.roots(domain) {
		if tree, ok := c.subtrees.GetIfPresent(root); ok {
			v.subtrees = append(v.subtrees, tree)
		}
	}
	match, err := r.match(context.Background(), v)
	return match, err == nil
}

// cachedForwarder returns the longest prefix for which the local cache has a link that forwards paths, and that link.
// It returns nil if there is none.
func (r *Resolver) cachedForwarder(domain int64, prefixes []prefix) (*link.Route, prefix) {
	if len(prefixes) == 0 || r.cachesAreStale(time.Now()) {
		return nil, prefix{}
	}
	routes := r.caches.Load().routes
	for _, p := range slices.Backward(prefixes) {
		for _, s := range p.spellings {
			for _, code := range slices.Compact([]string{s.code, s.folded}) {
				route, ok := routes.GetIfPresent(newInlineKey(link.Key{Domain: domain, Code: code}))
				if ok && route.ForwardsPath() && (code == s.code || route.Kind == link.Alias) {
					return route, p
				}
			}
		}
	}
	return nil, prefix{}
}

// matchBelow is match for a visit whose prefix p is the code of forwarder. If the database fails, the visit goes to
// that link, unless the node knows of a longer code.
func (r *Resolver) matchBelow(ctx context.Context, v *visit, forwarder *link.Route, p prefix) (Match, error) {
	err := r.loadSubtrees(ctx, v, forwarder, p)
	if err == nil {
		var match Match
		match, err = r.match(ctx, v)
		if err == nil || errors.Is(err, link.ErrNotFound) {
			return match, err
		}
	}
	if errors.Is(err, ErrShed) {
		return Match{}, err // The database works, so there is no need to presume.
	}
	v.offlineErr = err
	v.presumesAbsent = true
	match, offlineErr := r.match(ctx, v)
	if offlineErr != nil {
		return Match{}, err // The link may have left the cache meanwhile, which does not make it "not found".
	}
	return match, nil
}

// prepareForwarding loads the subtrees of a link that a visit has just loaded, so that the next visit needs no query.
func (r *Resolver) prepareForwarding(ctx context.Context, v *visit) {
	if forwarder, p := r.cachedForwarder(v.domain, v.prefixes); forwarder != nil {
		_ = r.loadSubtrees(ctx, v, forwarder, p) // This visit has its answer, and the next one tries again.
	}
}

// loadSubtrees gives a visit the subtree of each spelling of forwarder's code. After an error, the visit has those that
// are cached, even if they are outdated.
func (r *Resolver) loadSubtrees(ctx context.Context, v *visit, forwarder *link.Route, p prefix) error {
	c := r.caches.Load()
	ownRoot := strings.TrimSuffix(forwarder.Key().Code, "/")
	var err error
	for _, root := range p.roots(v.domain) {
		tree, _ := c.subtrees.GetIfPresent(root)
		needsRead := tree == nil || tree.isOutdated(c)
		if needsRead && err == nil && root.Code != ownRoot {
			// A scanner can make up any number of spellings in other cases.
			err = r.admit(ctx, v)
			v.missed = v.missed || tree == nil
		}
		if needsRead && err == nil {
			var current *subtree
			current, err = r.readSubtree(c, root)
			if current != nil {
				tree = current
			}
		}
		if tree != nil {
			v.subtrees = append(v.subtrees, tree)
		}
	}
	return err
}

// roots returns the keys whose subtrees together hold every key of a visit that is as long as the prefix, or longer.
func (p prefix) roots(domain int64) []link.Key {
	var roots []link.Key
	for _, s := range p.spellings[1:] { // The first one ends in the slash, and so is below the second.
		roots = append(roots, link.Key{Domain: domain, Code: s.code}, link.Key{Domain: domain, Code: s.folded})
	}
	return slices.Compact(roots)
}

// isAbsentFromSubtree reports whether one of the visit's subtrees proves that no link has the key.
func (v *visit) isAbsentFromSubtree(c *caches, key link.Key) bool {
	return slices.ContainsFunc(v.subtrees, func(tree *subtree) bool { return tree.provesAbsent(c, key) })
}

// offlineResult returns the result for a key that the local caches cannot tell, if the visit may not leave them.
func (v *visit) offlineResult(c *caches, key link.Key) error {
	isListed := slices.ContainsFunc(v.subtrees, func(tree *subtree) bool { return tree.lists(key) })
	if v.presumesAbsent && !isListed && !c.changes.mentions(key) {
		return link.ErrNotFound
	}
	return v.offlineErr
}
