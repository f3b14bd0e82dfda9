package stats

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/click"
)

const (
	// maxBusyScanClicks is the most clicks of a whole range that are scanned while redirects keep the server busy.
	maxBusyScanClicks = 100_000
	// minorScanRatio divides the log's ceiling for a scan that deserves less: one that only makes visitors exact, or
	// one of an edge while the server is busy.
	minorScanRatio = 10
	// maxCountableEstimate is the highest estimate of visitors for which a scan may still give an exact count.
	maxCountableEstimate = click.MaxCountedVisitors * 105 / 100
)

// readUnfiltered reads the rollups, and turns to the log only for what they cannot answer exactly: first for the edges
// of the range, and then for all of it. The log is optional, so a scan that is too large or fails only leaves a note.
func (r *reader) readUnfiltered(ctx context.Context) error {
	rollups, err := r.readRollups(ctx, subjectOf(r.selection), r.selection.From, r.selection.To)
	if err != nil {
		return err
	}
	r.listsTargets = r.mayListTargets() && (rollups.hasTargets || r.link.Opts().HasRulesOrSplit())
	r.gap, err = r.log.Gap(ctx)
	if err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok {
		r.scanDeadline = time.Now().Add(time.Until(deadline) / 2)
	}

	for _, edge := range rollups.edges {
		if edge.hasPartialRollup && rollups.isAlone(edge) {
			r.improve(ctx, edge, r.edgeScanLimit())
		}
	}
	lacksNames := slices.ContainsFunc(rollups.parts(), r.lacksLoggedNames)
	r.counts = rollups.sum()
	if lacksNames {
		// The links are ranked after the scan, which spares recounting each candidate from its own rollups.
		r.improve(ctx, r.counts, r.rangeScanLimit(r.log.Ceiling()))
		return r.rankLinks(ctx)
	}
	if err := r.rankLinks(ctx); err != nil {
		return err
	}

	var improved bool
	switch {
	case r.isOverview() && !r.hasCertainTopLinks:
		improved = r.improve(ctx, r.counts, r.rangeScanLimit(r.log.Ceiling()))
	case r.canCountVisitors():
		improved = r.improve(ctx, r.counts, r.rangeScanLimit(r.log.Ceiling()/minorScanRatio))
	}
	if !improved {
		return nil
	}
	return r.rankLinks(ctx)
}

func (r *reader) edgeScanLimit() int64 {
	if r.db.IsBusy() {
		return r.log.Ceiling() / minorScanRatio
	}
	return r.log.Ceiling()
}

func (r *reader) rangeScanLimit(limitWhenIdle int64) int64 {
	if r.db.IsBusy() {
		return min(limitWhenIdle, maxBusyScanClicks)
	}
	return limitWhenIdle
}

// firstLoggedQuarter returns the start of the quarter-hour in which the gap ends.
func (r *reader) firstLoggedQuarter() int64 { return click.Floor(r.gap.Until, click.QuarterSeconds) }

// lacksLoggedNames reports whether one part of the rollups lacks names or tags that the log may have.
func (r *reader) lacksLoggedNames(part *counts) bool {
	if part.clicksBetween(r.firstLoggedQuarter(), math.MaxInt64) == 0 {
		return false
	}
	isLacking := func(d Dimension) bool { return !part.isExact(d.ID) && !r.lacksOnlyFormat1(part, d.ID) }
	return slices.ContainsFunc(r.dimensions(), isLacking) || r.listsTags && !part.links.isComplete
}

// lacksOnlyFormat1 reports whether the unnamed clicks of a dimension are those of data format 1, and no others.
func (r *reader) lacksOnlyFormat1(c *counts, d click.Dimension) bool {
	return d >= click.Cities && c.startsBefore(r.gap.Until) && c.unnamed(d) == c.unnamedByFormat1()
}

// canCountVisitors reports whether the number of visitors is not exact, and a scan of the whole range may make it so.
func (r *reader) canCountVisitors() bool {
	c := r.counts
	if c.hasExactVisitors() || c.startsBefore(r.firstLoggedQuarter()) {
		return false
	}
	// With stale visitors, the estimate says nothing about how many are left.
	return c.hasStaleVisitors || c.visitorCount() <= maxCountableEstimate
}

// improve corrects counts from the rollups with a scan of the log, unless that would cover more than limit clicks. It
// reports whether it has scanned, and records any reason why the counts may still not be exact.
func (r *reader) improve(ctx context.Context, c *counts, limit int64) bool {
	if c.clicks == 0 || r.scanFailed || r.log.Retention() == 0 {
		return false
	}
	selection := r.selection
	selection.From, selection.To = c.span()
	isAfterGap := selection.From >= r.gap.Until
	selection.From = max(selection.From, r.firstLoggedQuarter())
	clicks := c.clicksBetween(selection.From, selection.To)
	if clicks == 0 {
		return false
	}
	if clicks > limit {
		r.addObstacle(r.describeLimit(limit))
		return false
	}

	if !r.scanDeadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.scanDeadline)
		defer cancel()
	}
	logged, err := r.summarize(ctx, selection)
	if err != nil {
		r.scanFailed = true
		r.addObstacle("The single clicks, which would give exact figures, could not be read in time. " +
			"Try again later, or shorten the range.")
		return false
	}
	hadAll := c.improve(logged, isAfterGap)
	if !hadAll && isAfterGap {
		r.addObstacle("Some clicks in the range are kept only as sums, such as those on deleted links.")
	}
	return true
}

func (r *reader) describeLimit(limit int64) string {
	when := ""
	if r.db.IsBusy() {
		when = " while the server is busy with redirects"
	}
	return fmt.Sprintf("More than %s clicks are too many to count one by one%s. Try a shorter range.",
		humanize.Comma(limit), when)
}

func (r *reader) addObstacle(sentence string) {
	if !slices.Contains(r.obstacles, sentence) {
		r.obstacles = append(r.obstacles, sentence)
	}
}
