//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
)

// maxBulkSeconds is the target for a change to 100,000 links.
const maxBulkSeconds = 60

type jsonObject = map[string]any

// runBulk grows a database on each engine, and makes one change after another to all of its links. It times other
// requests meanwhile.
func runBulk(ctx context.Context, r *Runner) error {
	return r.measureOnEachEngine(ctx, max(r.config.Links, MinSizeStep), r.measureBulk)
}

func (r *Runner) measureBulk(ctx context.Context, db *dataset.Database) error {
	admin, err := r.StartAtajoOn(ctx, db)
	if err != nil {
		return err
	}
	defer admin.Kill()
	admin.Client.Timeout = maxMoveTime
	err = admin.CallJSON(ctx, http.MethodPost, "/api/teams", jsonObject{"name": benchTeam}, &struct{}{})
	if err != nil {
		return err
	}
	// The filter leaves out the link that is edited and visited meanwhile. Each edit takes that out of the cache.
	grown := jsonObject{"createdTo": time.Now().Add(-time.Millisecond)}
	probed, err := admin.CreateLinks(ctx, dataset.RandomLinks(db.Rand, 1))
	if err != nil {
		return err
	}

	for _, change := range []struct {
		name   string
		action jsonObject
	}{
		{"tagging", jsonObject{"addTags": []string{"bulk"}}},
		{"moving", jsonObject{"set": jsonObject{"owner": benchTeam}}},
		{"deleting", jsonObject{"delete": true}},
	} {
		request := jsonObject{"filter": grown}
		maps.Copy(request, change.action)
		start := time.Now()
		visits, edits, err := timeRequestsDuring(ctx, admin, probed, probed[0], func() error {
			return changeAll(ctx, admin, request, db.Size)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", change.name, err)
		}
		label := db.Engine() + ": " + change.name
		r.Report.CheckUnder(fmt.Sprintf("%s %d links, s", label, db.Size), time.Since(start).Seconds(), maxBulkSeconds)
		r.Report.CheckUnder(label+", redirects meanwhile, p99 ms", visits.PercentileMillis(99), maxP99Millis)
		r.Report.CheckUnder(label+", edits meanwhile, p99 ms", edits.PercentileMillis(99), maxCreateP99Millis)
		r.Report.Row(label+", the slowest edit, ms", "%.0f", slices.Max(edits).Seconds()*1e3)
	}
	return nil
}

// changeAll sends a bulk request, and fails unless it changes the given number of links.
func changeAll(ctx context.Context, admin *harness.Atajo, request jsonObject, links int) error {
	var result struct{ Changed int }
	if err := admin.CallJSON(ctx, http.MethodPost, "/api/links/bulk", request, &result); err != nil {
		return err
	}
	if result.Changed != links {
		return fmt.Errorf("%d of %d links were changed", result.Changed, links)
	}
	return nil
}
