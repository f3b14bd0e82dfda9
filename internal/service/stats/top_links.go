package stats

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

const (
	// topLinkCount is the length of Report.Links.
	topLinkCount = 10
	// A link that may have one in certainShare of a range's clicks is always counted.
	certainShare = 1000
	// maxSmallRecounts is how many links below that share are counted as well.
	maxSmallRecounts = 50
)

// TopLink is one of the most clicked links.
type TopLink struct {
	*link.Link
	InRange int64 // its clicks in the report's range
}

// topLinks goes through the candidates, highest bound first, until none can make
// the list. Where a candidate's bounds differ, the link's own tallies decide.
func (r *Service) topLinks(ctx context.Context, owners auth.Owners, report *Report, candidates []click.LinkCount) ([]TopLink, error) {
	var top []TopLink
	smallRecounts := 0
	for _, candidate := range candidates {
		full := len(top) == topLinkCount
		if full && (candidate.Max <= top[topLinkCount-1].InRange || smallRecounts >= maxSmallRecounts) {
			break
		}
		l, err := r.db.Links.FindByID(ctx, candidate.ID)
		if errors.Is(err, link.ErrNotFound) || (err == nil && !owners.Includes(l.Owner)) {
			continue
		}
		if err != nil {
			return nil, err
		}
		clicks := candidate.Min
		if candidate.Min < candidate.Max {
			if clicks, err = r.clicksOf(ctx, l, report); err != nil {
				return nil, err
			}
			if candidate.Max*certainShare < report.Clicks {
				smallRecounts++
			}
		}
		if clicks > 0 {
			top = append(top, TopLink{Link: l, InRange: clicks})
			slices.SortStableFunc(top, func(a, b TopLink) int { return cmp.Compare(b.InRange, a.InRange) })
			top = top[:min(len(top), topLinkCount)]
		}
	}
	return top, nil
}

// clicksOf counts the clicks of a link in the report's range.
func (r *Service) clicksOf(ctx context.Context, l *link.Link, report *Report) (clicks int64, err error) {
	from, to := report.From.Unix(), report.To.Unix()
	err = r.db.Rollups.Aggregates(ctx, click.OfLink(l.ID), from, to, func(tally []byte) error {
		inTally, err := click.CountBetween(tally, from, to)
		clicks += inTally
		return err
	})
	return clicks, err
}
