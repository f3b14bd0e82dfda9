package clicks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
)

// ErrCursorExpired means that the feed cannot go on from a cursor: clicks that follow it are no longer kept, or it is
// from before a restore or from another database. Test for it with errors.Is. An empty cursor always works.
var ErrCursorExpired = errors.New("the cursor has expired")

// ErrFeedOff means that there is no feed, because --click-retention is off.
var ErrFeedOff = errs.Invalid("",
	"the feed needs single clicks, which are not kept, because the server runs with --click-retention off")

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

	positions []sqldb.FeedPosition // the one that follows each click
	next      sqldb.FeedPosition
}

// CursorAfter returns the cursor that follows the click with the given index.
func (p *FeedPage) CursorAfter(i int) string { return encodeFeedCursor(p.positions[i]) }

// DropAfter removes the clicks that follow a cursor, which must not be empty, and leaves Next as it is. It reports
// whether the page reaches that cursor.
func (p *FeedPage) DropAfter(cursor string) (isReached bool, err error) {
	end, err := decodeFeedCursor(cursor)
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(p.positions, end.IsBefore); i >= 0 {
		p.Clicks = p.Clicks[:i]
		p.positions = p.positions[:i]
	}
	return !p.next.IsBefore(*end), nil
}

// ReadFeed returns a page of the feed without waiting for new clicks. It checks no permission.
func (s *Service) ReadFeed(ctx context.Context, q FeedQuery) (FeedPage, error) {
	query, err := s.parseFeedQuery(q)
	if err != nil {
		return FeedPage{}, err
	}
	stored, err := s.config.Log.ReadFeed(ctx, query)
	if err != nil {
		return FeedPage{}, explainFeedError(err)
	}

	page := FeedPage{More: stored.More, next: stored.Next}
	joiner := s.newJoiner(selection{Selection: click.Selection{Owners: q.Owners}, zone: time.UTC})
	err = joiner.eachBatch(ctx, stored.Events, page.collector(stored.Positions))
	if errors.Is(err, errPageFull) {
		page.More = true
		page.next = page.positions[len(page.positions)-1]
	} else if err != nil {
		return FeedPage{}, err
	}
	page.Next = encodeFeedCursor(page.next)
	return page, nil
}

// collector returns a function that adds clicks to the page, until it fails with errPageFull. positions has one for
// each event, including those that the joiner skips.
func (p *FeedPage) collector(positions []sqldb.FeedPosition) func([]Click) error {
	bytes := 0
	return func(batch []Click) error {
		p.Clicks = slices.Grow(p.Clicks, len(batch))
		for _, c := range batch {
			bytes += c.size()
			if bytes > paging.MaxBytes && len(p.Clicks) > 0 {
				return errPageFull
			}
			id, _ := click.ParseEventID(c.ID)
			for positions[0].After != id {
				positions = positions[1:]
			}
			p.Clicks = append(p.Clicks, c)
			p.positions = append(p.positions, positions[0])
		}
		return nil
	}
}

func (s *Service) parseFeedQuery(q FeedQuery) (sqldb.ClickFeedQuery, error) {
	if s.config.Log.Retention() == 0 {
		return sqldb.ClickFeedQuery{}, ErrFeedOff
	}
	if q.Limit < 0 || q.Limit > paging.MaxLimit {
		return sqldb.ClickFeedQuery{}, errs.Invalid("limit", "must be from 1 to %d", paging.MaxLimit)
	}
	position, err := decodeFeedCursor(q.Cursor)
	return sqldb.ClickFeedQuery{
		Owners:    q.Owners,
		FirstOnly: q.FirstOnly,
		Position:  position,
		Limit:     cmp.Or(q.Limit, paging.MaxLimit),
	}, err
}

// FeedHead returns the cursor that follows every click recorded so far.
func (s *Service) FeedHead(ctx context.Context) (string, error) {
	if s.config.Log.Retention() == 0 {
		return "", ErrFeedOff
	}
	head, err := s.config.DB.ClickLog.FeedHead(ctx)
	if err != nil {
		return "", err
	}
	return encodeFeedCursor(head), nil
}
