package sqldb_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// moveLink moves a link, and returns a copy of it from before.
func moveLink(t *testing.T, db *sqldb.DB, l *link.Link, to int64) *link.Link {
	t.Helper()
	before := *l
	editLink(t, db, l.Code, func(l *link.Link) { l.Owner = to })
	l.Owner = to
	return &before
}

func TestMovingDuringRecordingCountsEachClickOnceForTheNewOwner(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		owners := []int64{addUser(t, db, "bea", auth.RoleMember).ID, l.Owner}
		var clicks []click.Click
		for round := range 8 {
			stale := *l
			concurrently(6, func(i int) {
				switch i {
				case 0:
					moveLink(t, db, l, owners[round%2])
				case 1:
					dbtest.RollUpAll(t, db)
				case 2:
					finishMoves(t, db)
				default:
					for range 5 {
						record(t, db, dbtest.Batches(t, noon, []click.Click{clickOn(&stale, 0)})...)
					}
				}
			})
			finishMoves(t, db)
			dbtest.CompactClickLog(t, db)
			clicks = append(clicks, slices.Repeat([]click.Click{clickOn(l, 0)}, 15)...)
			for _, owner := range owners {
				wantStats(t, db, clicks, click.OfOwner(owner))
				wantSingleClicks(t, db, clicks, owner)
			}
		}
	})
}

func TestALateClickIsWithTheNewOwnerAsSoonAsItIsRecorded(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		moved, kept := addSiblingLinks(t, db)
		stale := moveLink(t, db, moved, addUser(t, db, "bea", auth.RoleMember).ID)
		// The batch has waited in a spool since long before the move.
		late := []click.Click{clickOn(stale, 0), clickOn(kept, 0)}
		check(t, db.Exec(t.Context(), `UPDATE moved_links SET moved_at = $1`, time.Now().AddDate(0, -2, 0).UnixMilli()))
		record(t, db, dbtest.Batches(t, time.Now().AddDate(0, -3, 0), late)...)

		clicks := []click.Click{clickOn(moved, 0), clickOn(kept, 0)}
		wantStats(t, db, clicks, click.OfOwner(moved.Owner), click.OfOwner(kept.Owner), click.Everything)
	})
}

func TestMovingWaitsForClicksThatHaveNotReachedTheFormerOwner(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		moved, kept := addSiblingLinks(t, db)
		clicks := []click.Click{clickOn(kept, 0), clickOn(moved, 0)}
		dbtest.Record(t, db, clicks[:1])
		ofLink := dbtest.Batches(t, noon, clicks[1:])[0]
		ofOverviews := *ofLink
		ofOverviews.ID[len(ofLink.ID)-1]++
		ofOverviews.Block = nil
		ofOverviews.Entries = ofLink.Entries[:2]
		ofLink.Entries = ofLink.Entries[2:]

		record(t, db, ofLink)
		moveLink(t, db, moved, addUser(t, db, "bea", auth.RoleMember).ID)
		wantStats(t, db, clicks, click.OfOwner(moved.Owner), click.OfOwner(kept.Owner))

		record(t, db, &ofOverviews)
		check(t, db.Exec(t.Context(), `UPDATE moved_tallies SET retry_at = 1`)) // A minute passes.
		finishMoves(t, db)
		wantStats(t, db, clicks, click.OfOwner(moved.Owner), click.OfOwner(kept.Owner), click.Everything)
	})
}

func TestMovingTakesALongHistoryAndTheMergedDaysOfFormat1(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		moved, kept := addSiblingLinks(t, db)
		clicks := []click.Click{clickOn(moved, 0), clickOn(moved, time.Hour), clickOn(kept, time.Hour)}
		dbtest.Record(t, db, clicks)
		dbtest.RollUpAll(t, db)
		mergeAsFormat1(t, db, click.OfOwner(moved.Owner))
		mergeAsFormat1(t, db, click.OfLink(moved.ID))
		for hour := range 40 { // more than one transaction transfers
			clicks = append(clicks, clickOn(moved, time.Duration(hour-12)*time.Hour))
		}
		dbtest.Record(t, db, clicks[3:])

		moveLink(t, db, moved, addUser(t, db, "bea", auth.RoleMember).ID)
		wantStats(t, db, clicks, append(subjectsOf(moved), click.OfOwner(kept.Owner))...)
	})
}

func TestTheTargetsOfASplitStayOutOfTheNewOwnersRollups(t *testing.T) {
	db := dbtest.Open(t)
	l := addLinkWithOwner(t, db)
	bea := addUser(t, db, "bea", auth.RoleMember)
	l.Options = &link.Options{Split: []link.Variant{{URL: "https://example.com/a", Weight: 1}}}
	editLink(t, db, l.Code, func(edited *link.Link) { edited.Options = l.Options })
	c := clickOn(l, 0)
	c.Target = "https://example.com/a"
	dbtest.Record(t, db, []click.Click{c})

	// Deleting such a link removes its rollups at once, which the move still needs.
	check(t, db.MoveAndCrash(t.Context(), []int64{l.ID}, l.Owner, bea.ID))
	deleteLink(t, db, l.Code)
	finishMoves(t, db)
	var sum click.Aggregate
	check(t, db.Rollups.Aggregates(t.Context(), click.OfOwner(bea.ID), 0, noon.Unix()+1, sum.Add))
	targets := slices.Collect(sum.Counts(click.Targets))
	if len(sum.Quarters) != 1 || len(targets) > 0 {
		t.Errorf("the new owner has %v, and the targets %v; want one click and no target", sum.Quarters, targets)
	}
}

func TestErasingALinkWhoseClicksAreBetweenTwoOwnersLeavesThemWithNeither(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		bea := addUser(t, db, "bea", auth.RoleMember)
		addHourlyClicks(t, db, l, 3)
		check(t, db.MoveAndCrash(t.Context(), []int64{l.ID}, l.Owner, bea.ID))
		_, err := db.Rollups.FollowMoves(t.Context()) // This is only the handover.
		check(t, err)

		check(t, db.Links.EraseClicks(t.Context(), audit.Server(), l))
		wantStats(t, db, nil, append(subjectsOf(l), click.OfOwner(bea.ID))...)
	})
}

func TestManyLinksMoveInSeveralHandoversAndTransfers(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		bea := addUser(t, db, "bea", auth.RoleMember)
		var (
			clicks []click.Click
			ids    []int64
		)
		for i := range int64(1200) {
			l := &link.Link{Route: link.Route{ID: 1 + i, Owner: ana.ID, Code: fmt.Sprint(i % 5)}}
			clicks = append(clicks, clickOn(l, 0))
			ids = append(ids, l.ID)
		}
		dbtest.Record(t, db, clicks)
		dbtest.CompactClickLog(t, db)

		check(t, db.MoveAndCrash(t.Context(), ids[100:], ana.ID, bea.ID))
		for _, c := range clicks[100:] {
			c.Route.Owner = bea.ID
		}
		finishMoves(t, db)
		dbtest.CompactClickLog(t, db)
		for _, owner := range []int64{ana.ID, bea.ID} {
			wantStats(t, db, clicks, click.OfOwner(owner))
			wantSingleClicks(t, db, clicks, owner)
		}
	})
}
