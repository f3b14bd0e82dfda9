package stats

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/click"
)

// These are the names in Report.Inexact that are not those of a Dimension.
const (
	linksBreakdown = "links"
	tagsBreakdown  = "tags"
)

// inexactBreakdowns returns the value of Report.Inexact.
func (r *reader) inexactBreakdowns() map[string]bool {
	lacksClicks := len(r.gapNotes) > 0
	inexact := map[string]bool{}
	for _, d := range r.dimensions() {
		if lacksClicks || !r.counts.isExact(d.ID) {
			inexact[d.Breakdown] = true
		}
	}
	if r.isOverview() && (lacksClicks || !r.hasCertainTopLinks) {
		inexact[linksBreakdown] = true
	}
	if r.listsTags && (lacksClicks || !r.counts.links.isComplete) {
		inexact[tagsBreakdown] = true
	}
	return inexact
}

func (r *reader) hasExactVisitors() bool { return len(r.gapNotes) == 0 && r.counts.hasExactVisitors() }

// notes says which figures are not exact, and then why the log did not correct them. It is empty if all are exact.
func (r *reader) notes() []string {
	notes := slices.Concat(r.breakdownNotes(), r.rankingNotes(), r.visitorNotes())
	if r.isFiltered {
		return slices.Concat(r.gapNotes, notes)
	}
	// The log could not count that many visitors either.
	onlyManyVisitors := len(notes) == 1 && r.counts.visitorCount() > maxCountableEstimate
	if len(notes) == 0 || onlyManyVisitors {
		return notes
	}
	if r.log.Retention() == 0 {
		return append(notes, "Single clicks, which would give exact figures, are not kept (--click-retention off).")
	}
	if r.counts.startsBefore(r.gap.Until) {
		notes = append(notes, r.describeGap(r.gap, r.zone))
	}
	return append(notes, r.obstacles...)
}

func (r *reader) breakdownNotes() []string {
	var notes, tooLow, tooOld []string
	for _, d := range r.dimensions() {
		unlistedMax := r.counts.names[d.ID].unlistedMax
		switch {
		case r.counts.isExact(d.ID):
		case unlistedMax > 0:
			notes = append(notes, fmt.Sprintf("There are too many %s to rank them all. The listed counts are exact, "+
				"but one with up to %s may be in %s.", d.Title, pluralClicks(unlistedMax), Other))
		case d.ID == click.Targets:
			notes = append(notes, "The counts of targets may be too low: "+
				"the clicks whose target is not known are in "+Other+".")
		case r.lacksOnlyFormat1(r.counts, d.ID):
			tooOld = append(tooOld, d.Title)
		default:
			tooLow = append(tooLow, d.Title)
		}
	}
	if len(tooLow) > 0 {
		notes = append(notes, fmt.Sprintf("The counts of %s may be too low, with the rest in %s. "+
			"Sums keep only %d names for each hour or day, and none for a part of one.",
			english.WordSeries(tooLow, "and"), Other, click.MaxNames))
	}
	if len(tooOld) > 0 {
		notes = append(notes, fmt.Sprintf("An older release recorded %s without %s. Those are in %s.",
			pluralClicks(r.counts.unnamedByFormat1()), english.WordSeries(tooOld, "or"), Other))
	}
	return notes
}

func (r *reader) rankingNotes() []string {
	var notes []string
	if r.isOverview() && !r.hasCertainTopLinks {
		notes = append(notes, "Too many links have clicks to rank them all. The listed counts are exact, but a link "+
			"that belongs among the top links may be missing.")
	}
	if r.listsTags && !r.counts.links.isComplete {
		notes = append(notes, "The counts of tags may be too low, because the link of some clicks is not known.")
	}
	return notes
}

func (r *reader) visitorNotes() []string {
	c := r.counts
	if c.hasExactVisitors() {
		return nil
	}
	var notes []string
	if c.visitors.IsEstimate() && !c.hasPartialRollup && !c.hasStaleVisitors {
		notes = append(notes, "The number of visitors is an estimate, usually within 2%.")
	}
	if c.hasPartialRollup {
		notes = append(notes, "The number of visitors may be too high: it includes everybody from an hour or a day "+
			"that is only partly in the range.")
	}
	if c.hasStaleVisitors {
		notes = append(notes, "The number of visitors may be too high: it may include people whose clicks were erased.")
	}
	return notes
}

func pluralClicks(n int64) string {
	if n == 1 {
		return "1 click"
	}
	return humanize.Comma(n) + " clicks"
}
