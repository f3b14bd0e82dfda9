package stats

import (
	"cmp"
	"context"

	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
)

func targetsDimension() Dimension {
	return Dimension{ID: click.Targets, Breakdown: "targets", Title: "targets", EmptyName: Unknown}
}

// hadRulesOrSplit reports whether the report is of a link that has rules or a split, or had them in the range.
func (r *reader) hadRulesOrSplit(ctx context.Context) (bool, error) {
	if !r.mayListTargets() {
		return false, nil
	}
	if r.link.Opts().HasRulesOrSplit() {
		return true, nil
	}
	from := r.selection.From
	to := r.selection.To
	had := false
	err := r.db.Rollups.Aggregates(ctx, click.OfLink(r.link.ID), from, to, func(encoded []byte) error {
		outline, err := click.OutlineOf(encoded)
		had = had || outline.HasTargets && outline.LastQuarter >= from && outline.FirstQuarter < to
		return err
	})
	return had, err
}

// nameTargets returns the counts of targets from the log under the names that rollups have for them. It leaves out a
// target whose URL is no longer known.
func (r *reader) nameTargets(ctx context.Context, clicksByID map[click.TargetID]int64) (nameCounts, error) {
	urls := map[click.TargetID]string{}
	for url := range r.link.Targets() {
		urls[click.TargetIDOf(url)] = url
	}
	var former []sqldb.FormerTarget
	for id := range clicksByID {
		if urls[id] == "" {
			former = append(former, sqldb.FormerTarget{LinkID: r.link.ID, ID: id})
		}
	}
	formerURLs, err := r.db.Targets.Former(ctx, former)
	if err != nil {
		return nameCounts{}, err
	}
	for target, url := range formerURLs {
		urls[target.ID] = url
		r.targetURLs[click.TargetName(url)] = url
	}

	var names nameCounts
	for id, clicks := range clicksByID {
		if url := urls[id]; url != "" {
			names.addName(click.TargetName(url), clicks)
		}
	}
	return names, nil
}

// targetBreakdown returns the breakdown of a link's clicks by target. A long URL is counted under a shortened name,
// which is replaced by the full URL if that is known.
func (r *reader) targetBreakdown() []click.Count {
	for url := range r.link.Targets() {
		r.targetURLs[click.TargetName(url)] = url
	}
	show := func(name string) string { return cmp.Or(r.targetURLs[name], name, Unknown) }
	return r.counts.names[click.Targets].breakdown(r.counts.people(), show)
}
