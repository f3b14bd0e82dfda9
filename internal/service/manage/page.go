package manage

import (
	"encoding/base64"
	"encoding/json"

	"atajo/internal/core/errs"
)

// The size of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// Paging asks for one page of a list.
type Paging struct {
	Limit  int    // 0 for DefaultPageSize
	Cursor string // the Next of the page before; empty for the first
}

// Page is part of a list.
type Page[T any] struct {
	Items []T
	Next  string // empty on the last page
}

// cursor marks a place in a list by the key of the item before it, so a page
// costs the same at any depth, and inserts and deletes do not shift it.
type cursor[K any] struct {
	List string `json:"l"`
	Key  K      `json:"k"`
}

// paginate returns the page of a named list. fetch returns at most limit items
// behind the one with the given key, which is the zero K for the first page.
func paginate[T, K any](list string, p Paging, keyOf func(T) K, fetch func(after K, limit int) ([]T, error)) (Page[T], error) {
	if p.Limit == 0 {
		p.Limit = DefaultPageSize
	}
	if p.Limit < 1 || p.Limit > MaxPageSize {
		return Page[T]{}, errs.Invalid("limit", "must be from 1 to %d", MaxPageSize)
	}
	var at cursor[K]
	if p.Cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
		if err != nil || json.Unmarshal(text, &at) != nil || at.List != list {
			return Page[T]{}, errs.Invalid("cursor", "is not from this list; pass on nextCursor unchanged, with the same sort")
		}
	}

	items, err := fetch(at.Key, p.Limit+1)
	if err != nil || len(items) <= p.Limit {
		return Page[T]{Items: items}, err
	}
	items = items[:p.Limit]
	text, err := json.Marshal(cursor[K]{List: list, Key: keyOf(items[p.Limit-1])})
	return Page[T]{Items: items, Next: base64.RawURLEncoding.EncodeToString(text)}, err
}
