package stats

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// readFiltered returns the report of a selection from the log.
func (s *Service) readFiltered(ctx context.Context, selection click.Selection, q Query) (*Report, error) {
	p, err := q.resolve(time.Now())
	if err != nil {
		return nil, err
	}
	if err := s.RequireLog(q.Filter.narrowing()); err != nil {
		return nil, err
	}
	selection.From = p.from.Unix()
	selection.To = p.to.Unix()
	summary, err := s.log.Summarize(ctx, selection)
	if err != nil {
		return nil, err
	}
	report := newReport(p, &click.Aggregate{Quarters: summary.Quarters})
	report.Visitors = summary.Visitors.Count()
	report.VisitorsAreEstimated = summary.Visitors.IsSample
	for _, d := range Dimensions() {
		var counts []click.Count
		top := summary.Names[d.ID].Top
		for _, ranked := range top[:min(len(top), click.MaxNames)] {
			counts = append(counts, click.Count{Name: d.Show(ranked.Key), Clicks: ranked.Clicks})
		}
		*report.breakdownOf(d.ID) = counts
	}
	if _, ok := selection.SingleLink(); !ok {
		var candidates []click.LinkCount
		for _, ranked := range summary.Links.Top {
			candidates = append(candidates, click.LinkCount{ID: ranked.Key, Min: ranked.Clicks, Max: ranked.Clicks})
		}
		report.Links, err = s.topLinks(ctx, selection.Owners, report, candidates)
		if err != nil {
			return nil, err
		}
	}
	report.Notes, err = s.GapNotes(ctx, selection, p.from.Location())
	return report, err
}
