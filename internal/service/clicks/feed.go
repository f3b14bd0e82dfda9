package clicks

import (
	"context"
	"errors"

	"atajo/internal/core/auth"
)

// ErrCursorExpired means that the feed cannot go on from a cursor: clicks that follow it are no longer kept, or it is
// from before a restore or from another database. Test for it with errors.Is. An empty cursor always works.
var ErrCursorExpired = errors.New("the cursor has expired")

// ErrFeedOff means that there is no feed, because --click-retention is off.
var ErrFeedOff = errors.New("single clicks are not kept")

// FeedQuery asks for one page of the feed.
type FeedQuery struct {
	Owners auth.Owners
	// FirstOnly selects only each link's first click by a person. A cursor works with and without it.
	FirstOnly bool
	// Cursor is an earlier FeedPage.Next or a result of FeedHead. Empty stands for the oldest click that is kept.
	Cursor string
	// Limit is from 1 to paging.MaxLimit, or 0 for the latter.
	Limit int
}

// FeedPage is a part of the feed, in the order of recording. Times are in UTC.
type FeedPage struct {
	Clicks []Click
	// Next is never empty. It also advances while no click matches, and must then be stored too, or it expires.
	Next string
	// More is true if the page has ended before the feed does. It may be so even if Clicks is empty.
	More bool
}

// ReadFeed returns a page of the feed without waiting for new clicks. It checks no permission.
func (s *Service) ReadFeed(context.Context, FeedQuery) (FeedPage, error) {
	return FeedPage{}, ErrFeedOff
}

// FeedHead returns the cursor that follows every click recorded so far.
func (s *Service) FeedHead(context.Context) (string, error) { return "", ErrFeedOff }
