package clicks

import (
	"context"
	"errors"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
)

// Page is one page of clicks, the newest first. If they have long targets it may end before its limit, and then has
// a cursor.
type Page struct {
	paging.Page[Click]
	// Notes says, in words for a person, which clicks of the range the log lacks.
	Notes []string
}

// ListOfLink returns a page of a link's clicks. It returns link.ErrNotFound if the principal may not see the link.
func (s *Service) ListOfLink(
	ctx context.Context, p auth.Principal, l *link.Link, q Query, request paging.Request,
) (Page, error) {
	sel, err := s.selectOfLink(ctx, p, l, q)
	if err != nil {
		return Page{}, err
	}
	return s.list(sqldb.WithScanUser(ctx, p.Account.ID), sel, request)
}

// List returns a page of the clicks on all links of the named owner. An empty name means authz.DefaultOwners.
func (s *Service) List(
	ctx context.Context, p auth.Principal, ownerName string, q Query, request paging.Request,
) (Page, error) {
	sel, err := s.selectOfOwner(ctx, p, ownerName, q)
	if err != nil {
		return Page{}, err
	}
	return s.list(sqldb.WithScanUser(ctx, p.Account.ID), sel, request)
}

func (s *Service) list(ctx context.Context, sel selection, request paging.Request) (Page, error) {
	list := paging.List[Click, string]{
		Name: "singleClicks",
		Key:  func(c Click) string { return c.ID },
		Fetch: func(after string, limit int) ([]Click, error) {
			if request.Cursor == "" {
				return s.fetch(ctx, sel, click.AfterAllEvents(), limit)
			}
			before, ok := click.ParseEventID(after)
			if !ok {
				return nil, errs.WithCode(errs.CodeCursorInvalid,
					errs.Invalid("cursor", "is not from this list; pass on nextCursor unchanged"))
			}
			return s.fetch(ctx, sel, before, limit)
		},
	}
	page, err := list.Page(request)
	if err != nil {
		return Page{}, err
	}
	notes, err := s.config.Stats.GapNotes(ctx, sel.Selection, sel.zone)
	return Page{Page: page, Notes: notes}, err
}

// errPageFull ends the loop over a page's events. It is no failure.
var errPageFull = errors.New("the page is full")

// fetch returns the next limit clicks that precede the given one. It returns fewer only if there are no more, or
// together with paging.ErrTruncated.
func (s *Service) fetch(ctx context.Context, sel selection, before click.EventID, limit int) ([]Click, error) {
	var clicks []Click
	bytes := 0
	add := func(batch []Click) error {
		for _, c := range batch {
			bytes += c.size()
			if bytes > paging.MaxBytes {
				return paging.ErrTruncated
			}
			clicks = append(clicks, c)
			if len(clicks) == limit {
				return errPageFull
			}
		}
		return nil
	}

	joiner := s.newJoiner(sel)
	// A second round is needed only if the joiner skips events. There may then be many of those.
	for count := limit; ; count = max(limit, paging.MaxLimit) {
		events, err := s.config.Log.List(ctx, sel.Selection, before, count)
		if err != nil {
			return nil, err
		}
		err = joiner.eachBatch(ctx, events, add)
		if errors.Is(err, errPageFull) {
			return clicks, nil
		}
		if err != nil || len(events) < count {
			return clicks, err
		}
		before = events[count-1].ID
	}
}
