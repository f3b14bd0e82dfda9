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
	// maxTopLinks is the greatest length of Report.Links.
	maxTopLinks = 10
	// A link is minor if it certainly has less than one in minorLinkRatio of the clicks in the range. A link that is
	// not minor is never missed.
	minorLinkRatio = 1000
	// maxMinorRecounts limits how many minor links are recounted once the list is full. It bounds the cost of a
	// report in which the clicks are spread evenly over many links.
	maxMinorRecounts = 50
)

// TopLink is one of the most clicked links.
type TopLink struct {
	*link.Link
	InRange int64 // the link's clicks in the report's range
}

// topLinks returns the most clicked links of the given owners, with their exact counts, the highest first.
//
// An aggregate of many links keeps only a lower and an upper bound for each one's clicks. The candidates must be
// sorted by their upper bounds, the highest first, so the search can stop at the first that cannot make the list. A
// candidate whose bounds differ is recounted from the link's own rollups.
func (s *Service) topLinks(
	ctx context.Context, owners auth.Owners, report *Report, candidates []click.LinkCount,
) ([]TopLink, error) {
	var top []TopLink
	minorRecounts := 0
	for _, candidate := range candidates {
		isFull := len(top) == maxTopLinks
		if isFull && (candidate.Max <= top[maxTopLinks-1].InRange || minorRecounts >= maxMinorRecounts) {
			break
		}

		l, err := s.db.Links.FindByID(ctx, candidate.ID)
		if errors.Is(err, link.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if !owners.Includes(l.Owner) {
			continue
		}

		clicks := candidate.Min
		if candidate.Min < candidate.Max {
			clicks, err = s.countClicks(ctx, l, report)
			if err != nil {
				return nil, err
			}
			if candidate.Max*minorLinkRatio < report.Clicks {
				minorRecounts++
			}
		}
		if clicks > 0 {
			top = insertTopLink(top, TopLink{Link: l, InRange: clicks})
		}
	}
	return top, nil
}

// insertTopLink adds a link to a sorted list, after any with the same count, and cuts the list to maxTopLinks.
func insertTopLink(top []TopLink, l TopLink) []TopLink {
	top = append(top, l)
	slices.SortStableFunc(top, func(a, b TopLink) int { return cmp.Compare(b.InRange, a.InRange) })
	return top[:min(len(top), maxTopLinks)]
}

// countClicks returns the exact number of a link's clicks in the report's range.
func (s *Service) countClicks(ctx context.Context, l *link.Link, report *Report) (int64, error) {
	from := report.From.Unix()
	to := report.To.Unix()
	var total int64
	err := s.db.Rollups.Aggregates(ctx, click.OfLink(l.ID), from, to, func(encoded []byte) error {
		clicks, err := click.CountBetween(encoded, from, to)
		total += clicks
		return err
	})
	return total, err
}
