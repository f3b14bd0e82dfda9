// Package paging cuts lists into pages. Atajo's own API pages by cursor. The Shlink and YOURLS APIs page by offset,
// with an OffsetRequest.
package paging

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"atajo/internal/core/errs"
)

// The number of items on a page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// MaxBytes bounds the memory of a page whose items can be large. It has room for MaxLimit items of 4 KiB.
const MaxBytes = 4 << 20

// ErrTruncated is what List.Fetch returns together with its items, if more would have exceeded MaxBytes. Like io.EOF,
// it is no failure. There must be at least one item.
var ErrTruncated = errors.New("the page was ended early because of its size")

// CountThatFit returns how many of the first items fit in MaxBytes. The first item always does.
func CountThatFit[T any](items []T, size func(T) int) int {
	total := 0
	for i, item := range items {
		total += size(item)
		if total > MaxBytes && i > 0 {
			return i
		}
	}
	return len(items)
}

// Request asks for one page of a list.
type Request struct {
	Limit  int    // 0 for DefaultLimit
	Cursor string // Page.Next of the previous page; empty for the first page

	// Backward asks for the page before Cursor, which is then Page.Previous of the following page.
	Backward bool
	// OrLast asks for the last page if no item follows Cursor any more. It suits a person who browses a list. A
	// program that reads all of a list would get some items twice.
	OrLast bool
}

// Page is one page of a list.
type Page[T any] struct {
	Items    []T
	Previous string // the cursor of the previous page, for Request.Backward; empty on the first page
	Next     string // the cursor of the next page; empty on the last page
}

// List describes how to read a list of T that is ordered by a key of type K.
type List[T, K any] struct {
	// Name is stored in each cursor, so that a cursor from another list or order is rejected.
	Name string
	// Key returns an item's position in the order.
	Key func(T) K
	// Fetch returns up to limit items that follow the given key. For the first page the key is the zero K. If it
	// returns ErrTruncated, as FetchBefore may too, the page ends early and has a cursor.
	Fetch func(after K, limit int) ([]T, error)
	// FetchBefore returns up to limit items that precede the given key, the nearest first. For the last page the key
	// is the zero K. It is nil for a list that can be read only forward.
	FetchBefore func(before K, limit int) ([]T, error)
}

// cursor marks a position in a list by the key of the item next to it. A page therefore costs the same at any depth,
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
	key, err := l.decodeCursor(request.Cursor)
	if err != nil {
		return Page[T]{}, err
	}

	switch {
	case request.Cursor == "":
		return l.firstPage(limit)
	case request.Backward && l.FetchBefore == nil:
		return Page[T]{}, errs.WithCode(errs.CodeCursorInvalid,
			errs.Invalid("cursor", "leads backward, and this list can be read only forward"))
	case request.Backward:
		return l.pageBefore(key, limit, true)
	}
	page, err := l.pageAfter(key, limit, true)
	if err == nil && len(page.Items) == 0 && request.OrLast && l.FetchBefore != nil {
		return l.lastPage(limit)
	}
	return page, err
}

func (l List[T, K]) firstPage(limit int) (Page[T], error) {
	var start K
	return l.pageAfter(start, limit, false)
}

func (l List[T, K]) lastPage(limit int) (Page[T], error) {
	var end K
	return l.pageBefore(end, limit, false)
}

func (l List[T, K]) pageAfter(key K, limit int, hasPrevious bool) (Page[T], error) {
	// One item more than the limit shows whether there is another page.
	items, err := l.Fetch(key, limit+1)
	truncated := errors.Is(err, ErrTruncated)
	if err != nil && !truncated {
		return Page[T]{}, err
	}
	hasNext := truncated || len(items) > limit
	return l.newPage(items[:min(len(items), limit)], hasPrevious, hasNext)
}

// pageBefore returns the page that ends before a key. If too few items precede the key to fill a page, it returns the
// first page, so that going back always ends on the same page that the list starts with.
func (l List[T, K]) pageBefore(key K, limit int, hasNext bool) (Page[T], error) {
	items, err := l.FetchBefore(key, limit+1)
	truncated := errors.Is(err, ErrTruncated)
	if err != nil && !truncated {
		return Page[T]{}, err
	}
	if len(items) < limit && !truncated && hasNext {
		return l.firstPage(limit)
	}
	hasPrevious := truncated || len(items) > limit
	items = items[:min(len(items), limit)]
	slices.Reverse(items)
	return l.newPage(items, hasPrevious, hasNext)
}

// newPage returns a page of items, with the cursors of the neighbours that it has.
func (l List[T, K]) newPage(items []T, hasPrevious, hasNext bool) (Page[T], error) {
	page := Page[T]{Items: items}
	if len(items) == 0 {
		return page, nil
	}
	var err error
	if hasPrevious && l.FetchBefore != nil {
		page.Previous, err = l.encodeCursor(l.Key(items[0]))
		if err != nil {
			return Page[T]{}, err
		}
	}
	if hasNext {
		page.Next, err = l.encodeCursor(l.Key(items[len(items)-1]))
	}
	return page, err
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
		return decoded.Key, errs.WithCode(errs.CodeCursorInvalid, errs.Invalid("cursor",
			"is not from this list; pass on nextCursor unchanged, with the same sort"))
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
