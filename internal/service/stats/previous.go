package stats

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// ComparePrevious is the value of Query.Compare that asks for Report.Previous.
const ComparePrevious = "previous"

// addPrevious adds the totals of the range before a report's, and the notes on them. r has read the report's own range.
func (r *reader) addPrevious(ctx context.Context, report *Report) error {
	from := previousStart(report.From, report.To)
	previous := &reader{
		Service:    r.Service,
		link:       r.link,
		selection:  r.selection,
		isFiltered: r.isFiltered,
		zone:       r.zone,
		onlyTotals: true,
		scanFailed: r.scanFailed,
	}
	previous.selection.From = from.Unix()
	previous.selection.To = report.From.Unix()
	if err := previous.read(ctx); err != nil {
		return err
	}
	report.Previous = &Totals{
		From:                 from,
		To:                   report.From,
		Clicks:               previous.counts.clicks,
		Bots:                 previous.counts.bots,
		Visitors:             previous.counts.visitorCount(),
		VisitorsAreEstimated: !previous.hasExactVisitors(),
		IsIncomplete:         len(previous.gapNotes) > 0,
	}
	for _, note := range previous.notes() {
		report.Notes = append(report.Notes, "Previous period: "+note)
	}
	return nil
}

// previousStart returns the start of the range that is as long as [from, to) and ends at from. Whole local days are
// counted as days, so that a change of the clocks does not move the start away from midnight.
func previousStart(from, to time.Time) time.Time {
	if !from.Equal(startOfDay(from, 0)) || !to.Equal(startOfDay(to, 0)) {
		return time.Unix(2*from.Unix()-to.Unix(), 0).In(from.Location())
	}
	days := (calendarDate(to).Unix() - calendarDate(from).Unix()) / click.DaySeconds
	return startOfDay(from, -int(days))
}
