package paging

import "atajo/internal/core/errs"

// SortKey is what an OffsetRequest is sorted by.
type SortKey uint8

// The sort keys. Links take all but ByLinks. Tags take ByName, ByClicks, ByPeople and ByLinks.
const (
	ByAge  SortKey = iota
	ByName         // a link's code, or a tag's name
	ByURL
	ByTitle
	ByClicks
	ByPeople // the clicks that no bot has made
	ByLinks  // the number of links that have a tag
	ByRandom
)

// OffsetRequest asks for one page of a sorted list. Unlike with a cursor, deeper pages cost more.
type OffsetRequest struct {
	By         SortKey
	Descending bool
	Offset     int
	Limit      int
}

// Validate returns an error if the offset is negative, or the limit is not from 0 to maxLimit.
func (r OffsetRequest) Validate(maxLimit int) error {
	if r.Limit < 0 || r.Limit > maxLimit {
		return errs.Invalid("limit", "must be from 0 to %d; ask for the rest in further pages", maxLimit)
	}
	if r.Offset < 0 {
		return errs.Invalid("offset", "must not be negative")
	}
	return nil
}

// OffsetPage holds the requested items, and the length of the whole list.
type OffsetPage[T any] struct {
	Items []T
	Total int64
}
