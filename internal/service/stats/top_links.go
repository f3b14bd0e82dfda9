package stats

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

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

// rankLinks finds the most clicked links of an overview, with their exact counts, the highest first.
//
// The counts have only a lower and an upper bound for each link's clicks. They are sorted by the upper bounds, so the
// search can stop at the first that cannot make the list. A link whose bounds differ is recounted from its own rollups.
func (r *reader) rankLinks(ctx context.Context) error {
	if !r.isOverview() {
		return nil
	}
	var top []TopLink
	minorRecounts := 0
	missedMax := r.counts.links.unlistedMax // the most clicks of a link that was not looked at
	for _, candidate := range r.counts.links.listed {
		isFull := len(top) == maxTopLinks
		if isFull && (candidate.Max <= top[maxTopLinks-1].InRange || minorRecounts >= maxMinorRecounts) {
			missedMax = max(missedMax, candidate.Max)
			break
		}

		l, err := r.db.Links.FindByID(ctx, candidate.ID)
		if errors.Is(err, link.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if !r.selection.Owners.Includes(l.Owner) {
			continue
		}

		clicks := candidate.Min
		if candidate.Min < candidate.Max {
			clicks, err = r.countAtLeast(ctx, click.OfLink(l.ID), r.selection.From, r.selection.To, math.MaxInt64)
			if err != nil {
				return err
			}
			if candidate.Max*minorLinkRatio < r.counts.clicks {
				minorRecounts++
			}
		}
		if clicks > 0 {
			top = insertTopLink(top, TopLink{Link: l, InRange: clicks})
		}
	}
	r.topLinks = top
	r.hasCertainTopLinks = missedMax == 0 || len(top) == maxTopLinks && missedMax <= top[maxTopLinks-1].InRange
	return nil
}

// insertTopLink adds a link to a sorted list, after any with the same count, and cuts the list to maxTopLinks.
func insertTopLink(top []TopLink, l TopLink) []TopLink {
	top = append(top, l)
	slices.SortStableFunc(top, func(a, b TopLink) int { return cmp.Compare(b.InRange, a.InRange) })
	return top[:min(len(top), maxTopLinks)]
}

// countTags returns the most clicked tags of an overview. A link's clicks count under each of its tags.
func (r *reader) countTags(ctx context.Context) ([]click.Count, error) {
	if !r.listsTags {
		return []click.Count{}, nil
	}
	clicksByLink := make(map[int64]int64, len(r.counts.links.listed))
	for _, count := range r.counts.links.listed {
		if count.Min > 0 {
			clicksByLink[count.ID] = count.Min
		}
	}
	clicksByTag := map[string]int64{}
	ids := slices.Collect(maps.Keys(clicksByLink))
	err := r.db.Tags.EachOfLinks(ctx, r.selection.Owners, ids, func(linkID int64, tags []string) {
		for _, tag := range tags {
			clicksByTag[tag] += clicksByLink[linkID]
		}
	})
	return topCounts(clicksByTag), err
}
