// Package paging cuts lists into pages. Atajo's own API pages by cursor. The Shlink and YOURLS APIs page by offset,
// with an OffsetRequest.
package paging

import (
	"encoding/base64"
	"encoding/json"

	"atajo/internal/core/errs"
)

// The number of items on a page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// Request asks for one page of a list.
type Request struct {
	Limit  int    // 0 for DefaultLimit
	Cursor string // Page.Next of the previous page; empty for the first page
}

// Page is one page of a list.
type Page[T any] struct {
	Items []T
	Next  string // the cursor of the next page; empty on the last page
}

// List describes how to read a list of T that is ordered by a key of type K.
type List[T, K any] struct {
	// Name is stored in each cursor, so that a cursor from another list or order is rejected.
	Name string
	// Key returns an item's position in the order.
	Key func(T) K
	// Fetch returns up to limit items that follow the given key. For the first page the key is the zero K.
	Fetch func(after K, limit int) ([]T, error)
}

// cursor marks a position in a list by the key of the item before it. A page therefore costs the same at any depth,
// and inserts and deletes do not shift it.
type cursor[K any] struct {
	List string `json:"l"`
	Key  K      `json:"k"`
}

// Page returns the requested page of the list.
func (l List[T, K]) Page(request Request) (Page[T], error) {
	limit := request.Limit
	if limit == 0 {
		limit = DefaultLimit
	}
	if limit < 1 || limit > MaxLimit {
		return Page[T]{}, errs.Invalid("limit", "must be from 1 to %d", MaxLimit)
	}
	after, err := l.decodeCursor(request.Cursor)
	if err != nil {
		return Page[T]{}, err
	}

	// One item more than the limit shows whether there is another page.
	items, err := l.Fetch(after, limit+1)
	if err != nil {
		return Page[T]{}, err
	}
	if len(items) <= limit {
		return Page[T]{Items: items}, nil
	}
	next, err := l.encodeCursor(l.Key(items[limit-1]))
	return Page[T]{Items: items[:limit], Next: next}, err
}

func (l List[T, K]) encodeCursor(key K) (string, error) {
	data, err := json.Marshal(cursor[K]{List: l.Name, Key: key})
	return base64.RawURLEncoding.EncodeToString(data), err
}

func (l List[T, K]) decodeCursor(text string) (K, error) {
	var decoded cursor[K]
	if text == "" {
		return decoded.Key, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(data, &decoded) != nil || decoded.List != l.Name {
		return decoded.Key, errs.Invalid("cursor",
			"is not from this list; pass on nextCursor unchanged, with the same sort")
	}
	return decoded.Key, nil
}

// All reads every page of a list.
func All[T any](fetch func(Request) (Page[T], error)) ([]T, error) {
	var items []T
	request := Request{Limit: MaxLimit}
	for {
		page, err := fetch(request)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		request.Cursor = page.Next
	}
}
