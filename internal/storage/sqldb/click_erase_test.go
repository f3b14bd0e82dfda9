package sqldb_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// addSiblingLinks stores two links of one user.
func addSiblingLinks(t *testing.T, db *sqldb.DB) (erased, kept *link.Link) {
	t.Helper()
	ana := addUser(t, db, "ana", auth.RoleMember)
	erased = dbtest.Create(t, db, owned(ana, link.Alias, "erased"))
	kept = dbtest.Create(t, db, owned(ana, link.Alias, "kept"))
	return erased, kept
}

// clickOn returns a click some time after noon, whose referrer is the link's code.
func clickOn(l *link.Link, afterNoon time.Duration) click.Click {
	return click.Click{Route: &l.Route, At: noon.Add(afterNoon).Unix(), Referrer: l.Code}
}

// mergeAsFormat1 replaces a subject's rollups on the day of noon with one, as data format 1 did with old days.
func mergeAsFormat1(t *testing.T, db *sqldb.DB, subject click.Subject) {
	t.Helper()
	day := click.Floor(noon.Unix(), click.DaySeconds)
	var sum click.Aggregate
	check(t, db.Rollups.Aggregates(t.Context(), subject, day, day+click.DaySeconds, sum.Add))
	check(t, db.Exec(t.Context(), `DELETE FROM tallies WHERE subject = $1`, int64(subject)))
	check(t, db.Exec(t.Context(), `INSERT INTO tallies (subject, start, span, tally) VALUES ($1, $2, 86400, $3)`,
		int64(subject), day, sum.Append(nil)))
}

// finishPostponedErasures does what the rollup worker does a minute later.
func finishPostponedErasures(t *testing.T, db *sqldb.DB) {
	t.Helper()
	check(t, db.Exec(t.Context(), `UPDATE erased_tallies SET retry_at = 1 WHERE retry_at > 0`))
	finishErasures(t, db)
}

func TestErasingDuringRecordingKeepsTheLogEqualToTheTotal(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		// A mistake shows only until the next erasure, so each round has one.
		for round := range 20 {
			concurrently(5, func(i int) {
				switch i {
				case 0:
					for range round % 3 {
						record(t, db, batchOf(t, l, noon, 1))
					}
					if err := db.Links.EraseClicks(t.Context(), audit.Server(), l); err != nil {
						t.Error(err)
					}
				case 1:
					dbtest.RollUpAll(t, db)
				default:
					for range 5 {
						record(t, db, batchOf(t, l, noon, i))
					}
				}
			})
			finishErasures(t, db)
			_, err := db.Clicks.AddDeferredTotals(t.Context()) // A slow machine can make recording defer some.
			check(t, err)
			wantClicks(t, db, l, singleClicksOf(t, db, l))
		}
	})
}

func TestErasingTakesImportedClicksAndFormerTargetsAndLeavesSpentClicks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		l := addLinkWithOwner(t, db)
		former := []sqldb.FormerTarget{{LinkID: l.ID, ID: click.TargetIDOf(l.URL)}}
		editLink(t, db, l.Code, func(l *link.Link) {
			l.URL = "https://example.com/new"
			l.Options = &link.Options{MaxClicks: 5}
		})
		check(t, db.Exec(ctx, `UPDATE link_limits SET spent = 3`))
		check(t, db.Exec(ctx, `INSERT INTO link_totals (link_id, clicks, imported) VALUES ($1, 40, 40)`, l.ID))
		addHourlyClicks(t, db, l, 40) // more than one transaction subtracts

		check(t, db.Links.EraseClicks(ctx, audit.Server(), l))
		got, err := db.Links.FindByID(ctx, l.ID)
		check(t, err)
		if got.Clicks != 0 || got.ImportedClicks != 0 || got.Spent != 3 {
			t.Errorf("the link is %+v; want no clicks, and 3 spent", got)
		}
		if urls, err := db.Targets.Former(ctx, former); err != nil || len(urls) > 0 {
			t.Errorf("the former targets are %v, %v", urls, err)
		}
		for _, subject := range subjectsOf(l) {
			if count := countAggregates(t, db, subject); count > 0 {
				t.Errorf("subject %d still has %d rollups", subject, count)
			}
		}
	})
}

func TestErasingSubtractsFromTheMergedDaysOfFormat1(t *testing.T) {
	for _, isLinkMerged := range []bool{false, true} {
		t.Run(fmt.Sprint("link merged ", isLinkMerged), func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
				erased, kept := addSiblingLinks(t, db)
				clicks := []click.Click{clickOn(erased, 0), clickOn(erased, time.Hour), clickOn(kept, time.Hour)}
				dbtest.Record(t, db, clicks)
				dbtest.RollUpAll(t, db)
				mergeAsFormat1(t, db, click.OfOwner(erased.Owner)) // Everything keeps its hours.
				if isLinkMerged {
					mergeAsFormat1(t, db, click.OfLink(erased.ID))
				}
				dbtest.Record(t, db, clicks) // These late clicks get hourly rollups beside the merged ones.

				check(t, db.Links.EraseClicks(t.Context(), audit.Server(), erased))
				wantStats(t, db, slices.Repeat(withoutLink(clicks, erased), 2), subjectsOf(erased)...)
			})
		})
	}
}

func TestErasingWaitsForClicksThatHaveNotReachedTheOverviews(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		erased, kept := addSiblingLinks(t, db)
		keptClicks := []click.Click{clickOn(kept, 0), clickOn(kept, 0)}
		dbtest.Record(t, db, keptClicks)
		ofLink := dbtest.Batches(t, noon, []click.Click{clickOn(erased, 0)})[0]
		ofOverviews := *ofLink
		ofOverviews.ID[len(ofLink.ID)-1]++
		ofOverviews.Block = nil
		ofOverviews.Entries = ofLink.Entries[:2]
		ofLink.Entries = ofLink.Entries[2:]

		record(t, db, ofLink)
		check(t, db.Links.EraseClicks(t.Context(), audit.Server(), erased))
		finishErasures(t, db)
		wantStats(t, db, keptClicks, subjectsOf(erased)...)

		record(t, db, &ofOverviews)
		finishPostponedErasures(t, db)
		wantStats(t, db, keptClicks, subjectsOf(erased)...)
	})
}

func TestErasingEndsWhenAnOverviewHasPassedItsRetention(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		addHourlyClicks(t, db, l, 3)
		check(t, db.EraseClicksAndCrash(t.Context(), l))
		pruneAll(t, db.Rollups.Prune, noon.Add(time.Hour))
		check(t, db.Exec(t.Context(), `DELETE FROM tallies WHERE subject = 0`)) // Pruning has got further here.

		finishErasures(t, db)
		finishPostponedErasures(t, db)
		wantStats(t, db, nil, subjectsOf(l)...)
		check(t, db.Exec(t.Context(), `UPDATE erased_tallies SET retry_at = 0`))
		if more, err := db.Rollups.SubtractErased(t.Context()); more || err != nil {
			t.Errorf("SubtractErased = %t, %v; want an empty queue", more, err)
		}
	})
}

func TestDeferredTotalsKeepTheirTimesAndAreErasedToo(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	erased, kept := addSiblingLinks(t, db)
	dbtest.Record(t, db, []click.Click{clickOn(erased, time.Minute), clickOn(kept, time.Minute)})

	person := dbtest.Hold(t, url, `SELECT FROM link_totals FOR UPDATE`)
	bot := clickOn(kept, time.Hour)
	bot.Bot = "curl"
	deferred := []click.Click{clickOn(erased, 0), clickOn(kept, 2*time.Minute), bot, clickOn(kept, time.Second)}
	for _, c := range deferred {
		dbtest.Record(t, db, []click.Click{c})
	}
	ctx, cancel := context.WithCancel(t.Context())
	var erasure sync.WaitGroup
	erasure.Go(func() {
		if err := db.Links.EraseClicks(ctx, audit.Server(), erased); err == nil {
			t.Error("a locked total was erased")
		}
	})
	person.AwaitWaiter()
	dbtest.Record(t, db, []click.Click{clickOn(erased, 0)}) // The waiting erasure does not stop recording.
	cancel()
	erasure.Wait()
	if got := clicksFromNoon(t, db, click.OfLink(erased.ID), 1); got != 3 {
		t.Errorf("after a failed erasure, the link has %d clicks; want 3", got)
	}
	person.Release()

	check(t, db.Links.EraseClicks(t.Context(), audit.Server(), erased))
	_, err := db.Clicks.AddDeferredTotals(t.Context())
	check(t, err)
	wantTotals(t, db, erased, linkTotals{})
	wantTotals(t, db, kept, linkTotals{clicks: 4, bots: 1, first: noon.Unix() + 1, last: noon.Unix() + 120})
}
