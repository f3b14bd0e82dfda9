package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// This file holds the rule that decides whether a new link may have its code. LinkStore.Create and LinkStore.Import
// each read the existing links in their own way, and then both apply the rule through codeTable.
//
// The links of a domain share one namespace of keys. An alias matches in any letter case, so its key is its case-folded
// code. Any other link matches in its own case only, and its key is its code. The unique index on the key is not enough
// to keep codes apart: the alias "Sale" and the imported code "Sale" have different keys, yet both match /Sale.
//
// A new link collides with an existing one, deleted or not, in two cases:
//
//   - The existing link's key is the new code, exactly as it is spelled.
//   - The existing link's key is the new code case-folded, and at least one of the two links is an alias.
//
// So the alias "abc" may be added beside the generated code "AbC", which keeps its own spelling. The reverse is not
// allowed, because a new "AbC" would take visits away from the alias.
//
// An alias that a user creates also collides in these ways if its emoji gain or lose U+FE0F, because such codes look
// the same, and visits reach one by the other. An import keeps both, since both are in use.
//
// A collision is a conflict, and keeps the new link out, unless the existing link is deleted and the new one may
// replace it. codeClaim.mayReplace says when it may.

// codeClaim is a new link's request for its code.
type codeClaim struct {
	link *link.Link
	// isImport is true if the link comes from LinkStore.Import.
	isImport bool
	// replaceAnyDeleted lets the link replace deleted links that are not reserved for its owner.
	replaceAnyDeleted bool
}

// mayReplace reports whether the new link may replace the existing link at key, with which it collides.
func (c codeClaim) mayReplace(key link.Key, existing *link.Link) bool {
	if !existing.Deleted || c.link.Deleted {
		return false
	}
	reservedForOwner := existing.Owner != auth.NoOwner && existing.Owner == c.link.Owner
	if !reservedForOwner && !c.replaceAnyDeleted {
		return false
	}
	if !c.isImport {
		// A user asks for a deleted code by creating it as an alias. The code generator never reuses one.
		return c.link.Kind == link.Alias
	}
	// An import restores links of every kind, but a generated code replaces only a link at its own key.
	return c.link.Kind != link.Generated || key == c.link.Key()
}

// collisionKeys returns the two keys at which an existing link can collide with l. They are equal if l's code is
// already case-folded.
func collisionKeys(l *link.Link) (exact, folded link.Key) {
	exact = link.Key{Domain: l.Domain, Code: l.Code}
	folded = link.Key{Domain: l.Domain, Code: link.Fold(l.Code)}
	return exact, folded
}

// variantKeys returns the further keys at which an existing link can collide with an alias that a user creates.
func variantKeys(l *link.Link) []link.Key {
	if l.Kind != link.Alias {
		return nil
	}
	var keys []link.Key
	for _, variant := range link.EmojiVariants(l.Code) {
		keys = append(keys, link.Key{Domain: l.Domain, Code: variant})
		if folded := link.Fold(variant); folded != variant {
			keys = append(keys, link.Key{Domain: l.Domain, Code: folded})
		}
	}
	return keys
}

// codeTable holds, by key, the existing links that may collide with a batch of new ones. It also gains the new links as
// they are accepted, so that the links of one batch are checked against each other.
//
// The rule reads only Kind, Deleted and Owner of an existing link. The Owner of a deleted link is the user for whom its
// code is reserved, or 0 for nobody.
type codeTable map[link.Key]*link.Link

// check returns the link that conflicts with a claim. If there is none, it returns the keys of the deleted links that
// the new link would replace. It does not change the table.
func (t codeTable) check(claim codeClaim) (conflict *link.Link, replaced []link.Key) {
	exact, folded := collisionKeys(claim.link)
	keys := slices.Compact([]link.Key{exact, folded})
	if !claim.isImport {
		keys = append(keys, variantKeys(claim.link)...)
	}
	for _, key := range keys {
		existing := t[key]
		if existing == nil || slices.Contains(replaced, key) {
			continue
		}
		collides := key == exact || claim.link.Kind == link.Alias || existing.Kind == link.Alias
		if !collides {
			continue
		}
		if !claim.mayReplace(key, existing) {
			return existing, nil
		}
		replaced = append(replaced, key)
	}
	return nil, replaced
}

// add enters a link that check has accepted, in place of the deleted links that check returned.
//
// A link that replaces an alias with another key becomes an alias itself. Otherwise it would occupy only its own
// spelling, and the alias's other spellings would become free for anybody.
func (t codeTable) add(l *link.Link, replaced []link.Key) {
	for _, key := range replaced {
		if t[key].Kind == link.Alias && key != l.Key() {
			l.Kind = link.Alias
		}
		delete(t, key)
	}
	t[l.Key()] = l
}

// deleteReplacedLinks removes the rows of deleted links that new links replace.
func deleteReplacedLinks(ctx context.Context, tx *changeTx, keys []link.Key) error {
	for _, key := range keys {
		tx.invalidate(key)
	}
	_, err := tx.execEach(ctx, `DELETE FROM links WHERE domain_id = $1 AND key = $2`, keyArgs(keys))
	return err
}

// keyArgs returns the arguments (domain_id, key) for each key.
func keyArgs(keys []link.Key) [][]any {
	argSets := make([][]any, len(keys))
	for i, key := range keys {
		argSets[i] = []any{key.Domain, key.Code}
	}
	return argSets
}
