package clicks

import (
	"context"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// maxNumberedEvents is how many events a Numbered holds at once.
const maxNumberedEvents = 20_000

// Numbered is a list of clicks, the newest first, that has been counted and can be read from any offset. It is for the
// APIs that number their pages.
//
// It knows how many clicks each quarter-hour has. So a read starts in the quarter-hour of its first click, and a deep
// page costs little more than the first.
type Numbered struct {
	service   *Service
	userID    int64
	selection selection
	quarters  []click.Quarter
}

// NumberedOfLink counts a link's clicks. It returns link.ErrNotFound if the principal may not see the link.
func (s *Service) NumberedOfLink(ctx context.Context, p auth.Principal, l *link.Link, q Query) (*Numbered, error) {
	sel, err := s.selectOfLink(ctx, p, l, q)
	if err != nil {
		return nil, err
	}
	return s.number(ctx, p, sel)
}

// Numbered counts the clicks on all links of authz.DefaultOwners.
func (s *Service) Numbered(ctx context.Context, p auth.Principal, q Query) (*Numbered, error) {
	sel, err := s.selectOfOwner(ctx, p, "", q)
	if err != nil {
		return nil, err
	}
	return s.number(ctx, p, sel)
}

func (s *Service) number(ctx context.Context, p auth.Principal, sel selection) (*Numbered, error) {
	quarters, err := s.config.Log.CountByQuarter(sqldb.WithScanUser(ctx, p.Account.ID), sel.Selection)
	if err != nil {
		return nil, err
	}
	return &Numbered{service: s, userID: p.Account.ID, selection: sel, quarters: quarters}, nil
}

// Total returns how many clicks there were when they were counted.
func (n *Numbered) Total() int64 {
	var total int64
	for _, quarter := range n.quarters {
		total += quarter.Clicks
	}
	return total
}

// Each skips offset clicks, and passes the next limit ones to visit in batches, whose memory it reuses. Among those it
// leaves out any click that was recorded after its link had been deleted.
func (n *Numbered) Each(ctx context.Context, offset, limit int64, visit func(batch []Click) error) error {
	before, skip, ok := n.seek(offset)
	if !ok {
		return nil
	}
	ctx = sqldb.WithScanUser(ctx, n.userID)
	joiner := n.service.newJoiner(n.selection)
	for limit > 0 {
		wanted := int(min(skip+limit, maxNumberedEvents))
		events, err := n.service.config.Log.List(ctx, n.selection.Selection, before, wanted)
		if err != nil {
			return err
		}
		skipped := min(skip, int64(len(events)))
		err = joiner.eachBatch(ctx, events[skipped:], visit)
		if err != nil || len(events) < wanted {
			return err
		}
		skip -= skipped
		limit -= int64(wanted) - skipped
		before = events[wanted-1].ID
	}
	return nil
}

// seek returns the end of the quarter-hour that has the click at an offset, and how many later clicks it has. It
// returns false if the list is not that long.
func (n *Numbered) seek(offset int64) (end click.EventID, skip int64, ok bool) {
	for _, quarter := range slices.Backward(n.quarters) {
		if offset < quarter.Clicks {
			return click.EventID{Micros: (quarter.Start + click.QuarterSeconds) * click.MicrosPerSecond}, offset, true
		}
		offset -= quarter.Clicks
	}
	return click.EventID{}, 0, false
}
