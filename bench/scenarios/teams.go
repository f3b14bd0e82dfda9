//go:build linux

package scenarios

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

const (
	// teamsDatabaseSize is the number of links in the teams scenario. The second member owns just over a tenth of them.
	teamsDatabaseSize = 1_000_000
	benchTeam         = "team"
	// maxMoveTime ends the wait for a move that does not finish.
	maxMoveTime = 10 * time.Minute
	// probePause keeps the requests that are timed during a move from being a load of their own.
	probePause = 10 * time.Millisecond
)

// runTeams grows a database on each engine, and deletes a member whose links go to a team. It times other requests
// during the move, and then compares the team's lists with a user's.
func runTeams(ctx context.Context, r *Runner) error {
	return r.measureOnEachEngine(ctx, teamsDatabaseSize, r.measureTeam)
}

func (r *Runner) measureTeam(ctx context.Context, db *dataset.Database) error {
	admin, err := r.StartAtajoOn(ctx, db)
	if err != nil {
		return err
	}
	defer admin.Kill()

	leaver, viewer := db.Members[1].Name, db.Members[2].Name
	err = admin.CallJSON(ctx, http.MethodPost, "/api/teams", map[string]string{"name": benchTeam}, &struct{}{})
	if err != nil {
		return err
	}
	memberPath := "/api/teams/" + benchTeam + "/members/" + viewer
	err = admin.CallJSON(ctx, http.MethodPut, memberPath, map[string]string{"role": "viewer"}, &struct{}{})
	if err != nil {
		return err
	}
	if err := r.measureMove(ctx, db, admin, leaver); err != nil {
		return err
	}
	member, err := asUser(ctx, admin, viewer)
	if err != nil {
		return err
	}
	return r.compareLists(ctx, db, member)
}

// measureMove deletes a user whose links go to the team. Until the user is gone, it times uncached redirects and the
// edits of another link.
func (r *Runner) measureMove(ctx context.Context, db *dataset.Database, admin *harness.Atajo, leaver string) error {
	ctx, cancel := context.WithTimeout(ctx, maxMoveTime)
	defer cancel()
	edited, err := admin.CreateLinks(ctx, dataset.RandomLinks(db.Rand, 1))
	if err != nil {
		return err
	}
	start := time.Now()
	visits, edits, err := timeRequestsDuring(ctx, admin, db.Sample, edited[0], func() error {
		return deleteUserAndWait(ctx, admin, leaver)
	})
	if err != nil {
		return err
	}

	report, engine := r.Report, db.Engine()
	report.Row(engine+": moving a tenth of the links, s", "%.1f", time.Since(start).Seconds())
	report.CheckUnder(engine+": redirects meanwhile, p99 ms", visits.PercentileMillis(99), maxP99Millis)
	report.CheckUnder(engine+": edits meanwhile, p99 ms", edits.PercentileMillis(99), maxCreateP99Millis)
	report.Row(engine+": the slowest edit, ms", "%.0f", slices.Max(edits).Seconds()*1e3)
	return nil
}

// timeRequestsDuring runs some work. Until that ends, it times visits of some links and edits of one, in turn.
func timeRequestsDuring(
	ctx context.Context, admin *harness.Atajo, visited []dataset.Link, edited dataset.Link, work func() error,
) (visits, edits load.Latencies, err error) {
	visit := func(i int) error { return admin.Visit(ctx, admin.Host, visited[i%len(visited)]) }
	edit := func(i int) error {
		change := map[string]string{"title": fmt.Sprint(i)}
		return admin.CallJSON(ctx, http.MethodPatch, "/api/links/"+edited.Code, change, &struct{}{})
	}

	done := make(chan error, 1)
	go func() { done <- work() }()
	for i := 0; i == 0 || len(done) == 0; i++ {
		visitTime, visitErr := timeCalls("redirect", 1, func(int) error { return visit(i) })
		editTime, editErr := timeCalls("edit", 1, func(int) error { return edit(i) })
		if err := errors.Join(visitErr, editErr); err != nil {
			return nil, nil, err
		}
		visits = append(visits, visitTime...)
		edits = append(edits, editTime...)
		time.Sleep(probePause)
	}
	return visits, edits, <-done
}

// deleteUserAndWait asks to delete a user and give their links to the team, and returns when the user is gone.
func deleteUserAndWait(ctx context.Context, admin *harness.Atajo, name string) error {
	path := "/api/users/" + name
	_, err := admin.Call(ctx, http.MethodDelete, admin.Addr, path+"?transferTo="+benchTeam, nil)
	if err != nil {
		return err
	}
	for {
		_, err := admin.Call(ctx, http.MethodGet, admin.Addr, path, nil)
		if err != nil && strings.Contains(err.Error(), "there is no user named") {
			return nil
		}
		if err != nil {
			return err
		}
		time.Sleep(10 * probePause)
	}
}

// compareLists times pages of a member's own links and of the team's, in turn.
func (r *Runner) compareLists(ctx context.Context, db *dataset.Database, member *harness.Atajo) error {
	deepCursor, err := encodeCursor(db.DeepPosition)
	if err != nil {
		return err
	}
	for _, page := range []struct{ name, query string }{
		{"first page", "sort=created"},
		{"deep page", "cursor=" + deepCursor},
		{"tag filter", "tag=" + db.Tags[0]},
	} {
		queries := []string{page.query, page.query + "&owner=" + benchTeam}
		list := func(i int) error { return listLinks(ctx, member, queries[i%2], defaultPageSize) }
		latencies, err := timeCalls(page.name, 6*repetitions, list)
		if err != nil {
			return err
		}
		var byQuery [2]load.Latencies
		for i, latency := range latencies {
			byQuery[i%2] = append(byQuery[i%2], latency)
		}
		own, team := byQuery[0].PercentileMillis(50), byQuery[1].PercentileMillis(50)
		label := db.Engine() + ": " + page.name
		r.Report.Row(label+", own and team's, ms", "%.2f", own, team)
		r.Report.CheckAtMost(label+", ratio", team/own, maxTeamListRatio)
	}
	return nil
}
