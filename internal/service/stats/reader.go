package stats

import (
	"context"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// reader reads the figures of one range of time.
type reader struct {
	*Service
	link       *link.Link // nil in an overview
	selection  click.Selection
	isFiltered bool
	zone       *time.Location // of the times in notes
	// onlyTotals is true if nothing but the totals, the series and the visitors is needed.
	onlyTotals bool
	// isShared is true if the report is for an outsider, who must learn of no target and no tag.
	isShared bool

	counts *counts
	// listsTargets is true if the report has a breakdown by target. targetURLs holds their URLs by click.TargetName.
	listsTargets bool
	targetURLs   map[string]string
	// listsTags is true in an overview of owners who have tags.
	listsTags bool
	// topLinks is set in an overview.
	topLinks           []TopLink
	hasCertainTopLinks bool

	// gapNotes is set if a filtered query may lack clicks altogether.
	gapNotes []string

	// The remaining fields belong to an unfiltered query.
	gap          sqldb.Gap
	scanDeadline time.Time // zero if there is none
	scanFailed   bool      // No further scan is tried.
	// obstacles holds a sentence for each reason why the log did not correct the rollups.
	obstacles []string
}

// read fills in the results of r.
func (r *reader) read(ctx context.Context) error {
	r.targetURLs = map[string]string{}
	if r.isOverview() && !r.isShared {
		tags, err := r.db.Tags.Names(ctx, r.selection.Owners, "", 1)
		if err != nil {
			return err
		}
		r.listsTags = len(tags) > 0
	}
	if r.isFiltered {
		return r.readFiltered(ctx)
	}
	return r.readUnfiltered(ctx)
}

// isOverview reports whether links and tags are to be ranked.
func (r *reader) isOverview() bool { return r.link == nil && !r.onlyTotals }

// mayListTargets reports whether the report gets a breakdown by target, if its link has or had rules or a split.
func (r *reader) mayListTargets() bool { return r.link != nil && !r.onlyTotals && !r.isShared }

// readFiltered counts only the log, because rollups cannot be filtered.
func (r *reader) readFiltered(ctx context.Context) (err error) {
	r.listsTargets, err = r.hadRulesOrSplit(ctx)
	if err != nil {
		return err
	}
	r.counts, err = r.summarize(ctx, r.selection)
	if err != nil {
		return err
	}
	r.gapNotes, err = r.GapNotes(ctx, r.selection, r.zone)
	if err != nil {
		return err
	}
	return r.rankLinks(ctx)
}

// summarize returns the counts of a selection from the log.
func (r *reader) summarize(ctx context.Context, selection click.Selection) (*counts, error) {
	summary, err := r.log.Summarize(ctx, selection)
	if err != nil {
		return nil, err
	}
	c := countsOfSummary(summary)
	if r.listsTargets {
		c.names[click.Targets], err = r.nameTargets(ctx, summary.Targets)
	}
	return c, err
}

// dimensions returns the dimensions whose breakdowns the report has.
func (r *reader) dimensions() []Dimension {
	switch {
	case r.onlyTotals:
		return nil
	case r.listsTargets:
		return append(Dimensions(), targetsDimension())
	default:
		return Dimensions()
	}
}
