package sqldb_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

func startReassignment(t *testing.T, db *sqldb.DB, request sqldb.Reassignment) *sqldb.Reassignment {
	t.Helper()
	job, err := db.Reassignments.Start(t.Context(), request)
	check(t, err)
	return &job
}

// stepUntil runs steps for as long as they advance a job, and expects the outcome of the last.
func stepUntil(t *testing.T, db *sqldb.DB, job *sqldb.Reassignment, want sqldb.StepOutcome) {
	t.Helper()
	outcome := sqldb.StepAdvanced
	for outcome == sqldb.StepAdvanced {
		outcome = stepOnce(t, db, job)
	}
	if outcome != want {
		t.Fatalf("the last step has the outcome %d; want %d", outcome, want)
	}
}

func stepOnce(t *testing.T, db *sqldb.DB, job *sqldb.Reassignment) sqldb.StepOutcome {
	t.Helper()
	outcome, err := db.Reassignments.Step(t.Context(), job)
	check(t, err)
	return outcome
}

func reassign(t *testing.T, db *sqldb.DB, request sqldb.Reassignment) {
	t.Helper()
	stepUntil(t, db, startReassignment(t, db, request), sqldb.StepEnded)
}

func wantCodesOf(t *testing.T, db *sqldb.DB, owner auth.Account, want ...string) {
	t.Helper()
	var codes []string
	check(t, db.Links.Each(t.Context(), auth.OwnedBy(owner.ID), func(l *link.Link) error {
		codes = append(codes, l.Code)
		return nil
	}))
	slices.Sort(codes)
	if !slices.Equal(codes, want) {
		t.Errorf("%s has the links %q; want %q", owner.Name, codes, want)
	}
}

func wantConflictAbout(t *testing.T, err error, text string) {
	t.Helper()
	if errs.KindOf(err) != errs.KindConflict || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v; want a conflict about %q", err, text)
	}
}

func updateUser(t *testing.T, db *sqldb.DB, user auth.Account, edit func(*auth.Account)) {
	t.Helper()
	_, err := db.Users.Update(t.Context(), audit.Server(), user.Name, edit)
	check(t, err)
}

// createAt stores an alias that was created some hours after noon.
func createAt(t *testing.T, db *sqldb.DB, owner auth.Account, code string, hours time.Duration) {
	t.Helper()
	l := owned(owner, link.Alias, code)
	l.CreatedAt = noon.Add(hours * time.Hour)
	dbtest.Create(t, db, l)
}

func TestReassignedLinkIsStoredLikeOneThatWasMovedAlone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		ana := addUser(t, db, "ana", auth.RoleMember)
		ben := addUser(t, db, "ben", auth.RoleMember)
		plain := owned(ana, link.Generated, "AbCdEfG")
		plain.Tags = []string{"print", "año"}
		plain.CreatedBy = ana.Name
		dbtest.Create(t, db, plain)
		byBen := owned(ana, link.Alias, "Locked")
		byBen.CreatedBy = ben.Name
		byBen.Locked = true
		dbtest.Create(t, db, byBen)
		record(t, db, batchOf(t, plain, noon, 3))
		before := feedHead(t, db)

		reassign(t, db, sqldb.Reassignment{From: ana, To: ben, DeletesUser: true, IncludesLocked: true})
		for _, want := range []*link.Link{plain, byBen} {
			got, err := db.Links.Find(ctx, link.DefaultDomain, want.Code)
			check(t, err)
			isKept := got.CreatedBy == want.CreatedBy && got.Locked == want.Locked
			if got.OwnerName != "ben" || got.Version != 2 || !isKept {
				t.Errorf("the moved link is %+v", got)
			}
		}
		db.Reassignments.SettleClicks(ctx)
		plain.Owner = ben.ID
		wantClicks(t, db, plain, 3)
		tags, err := db.Tags.Names(ctx, auth.OwnedBy(ben.ID), "", 10)
		check(t, err)
		if !slices.Equal(tags, []string{"año", "print"}) {
			t.Errorf("ben has the tags %q", tags)
		}
		feed, err := db.Feed.Changes(ctx, before.Changes[0].Seq+1, 10)
		check(t, err)
		if len(feed.Changes) != 2 || feed.Changes[0].Key != plain.Key() || feed.Changes[1].Key != byBen.Key() {
			t.Errorf("the feed has %+v; want both links", feed.Changes)
		}
		again := &sqldb.LinkInsert{Link: owned(ben, link.Generated, "HiJkLmN"), Reuse: true}
		check(t, db.Links.Create(ctx, []*sqldb.LinkInsert{again}))
		if again.Reused == nil || again.Reused.ID != plain.ID {
			t.Errorf("ben reuses %+v; want the moved link", again.Reused)
		}
		if _, err := db.Users.Find(ctx, "ana"); errs.KindOf(err) != errs.KindNotFound {
			t.Errorf("looking for ana gives the error %v; want her to be deleted", err)
		}
	})
}

func TestLinksThatArriveDuringAReassignment(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		ben := addUser(t, db, "ben", auth.RoleMember)
		createAt(t, db, ana, "a", 1)
		createAt(t, db, ana, "locked", 1)
		job := startReassignment(t, db, sqldb.Reassignment{From: ana, To: ben})
		editLink(t, db, "locked", func(l *link.Link) { l.Locked = true })
		stepOnce(t, db, job)
		createAt(t, db, ana, "behind", 0)
		createAt(t, db, ana, "later", 2)
		stepUntil(t, db, job, sqldb.StepEnded)
		wantCodesOf(t, db, ana, "later", "locked")

		job = startReassignment(t, db, sqldb.Reassignment{From: ana, To: ben, DeletesUser: true, IncludesLocked: true})
		stepOnce(t, db, job)
		createAt(t, db, ana, "last", 3)
		stepUntil(t, db, job, sqldb.StepEnded)
		wantCodesOf(t, db, ben, "a", "behind", "last", "later", "locked")
	})
}

func TestAccountsOfAReassignmentTakePartInNoOther(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		ana := addUser(t, db, "ana", auth.RoleMember)
		cat := addUser(t, db, "cat", auth.RoleMember)
		team, err := db.Teams.Create(ctx, audit.Server(), "team")
		check(t, err)
		createAt(t, db, cat, "cats", 0)
		request := sqldb.Reassignment{From: ana, To: team}
		first := startReassignment(t, db, request)
		if again := startReassignment(t, db, request); !again.StartedAt.Equal(first.StartedAt) {
			t.Error("a repeat has replaced the job")
		}

		for _, pair := range [][2]auth.Account{{team, ana}, {team, cat}, {cat, ana}, {ana, cat}} {
			_, err := db.Reassignments.Start(ctx, sqldb.Reassignment{From: pair[0], To: pair[1]})
			wantConflictAbout(t, err, `the links of "ana" are being moved`)
		}
		_, err = db.Links.Update(ctx, audit.Server(), link.DefaultDomain, "cats", func(l *link.Link) error {
			l.Owner = ana.ID
			return nil
		})
		wantConflictAbout(t, err, "being moved")
		wantConflictAbout(t, db.Users.Delete(ctx, audit.Server(), "ana"), "being moved")
		wantConflictAbout(t, db.Teams.Delete(ctx, audit.Server(), team), "being moved")

		request.DeletesUser = true
		reassign(t, db, request)
		addUser(t, db, "ana", auth.RoleMember)
	})
}

func TestSuspendedRecipientPausesAReassignmentAndReactivationCancelsIt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		ben := addUser(t, db, "ben", auth.RoleMember)
		cat := addUser(t, db, "cat", auth.RoleMember)
		createAt(t, db, ana, "first", 0)
		job := startReassignment(t, db, sqldb.Reassignment{From: ana, To: ben, DeletesUser: true})
		updateUser(t, db, ben, func(u *auth.Account) { u.Suspended = true })
		stepUntil(t, db, job, sqldb.StepBlocked)
		wantCodesOf(t, db, ana, "first")

		job = startReassignment(t, db, sqldb.Reassignment{From: ana, To: cat})
		stepOnce(t, db, job)
		createAt(t, db, ana, "second", 0)
		updateUser(t, db, ana, func(u *auth.Account) { u.Deactivated = false })
		stepUntil(t, db, job, sqldb.StepEnded)
		wantCodesOf(t, db, ana, "second")
		wantCodesOf(t, db, cat, "first")
	})
}

func TestLargeLinksShortenAStep(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		ben := addUser(t, db, "ben", auth.RoleMember)
		url := "https://example.com/" + strings.Repeat("a", paging.MaxBytes/2)
		for _, code := range []string{"AAAAAAA", "BBBBBBB"} {
			l := owned(ana, link.Generated, code)
			l.URL = url
			dbtest.Create(t, db, l)
		}
		job := startReassignment(t, db, sqldb.Reassignment{From: ana, To: ben})
		stepOnce(t, db, job)
		wantCodesOf(t, db, ben, "AAAAAAA")

		again := &sqldb.LinkInsert{Link: owned(ben, link.Generated, "CCCCCCC"), Reuse: true}
		again.Link.URL = url
		check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{again}))
		if again.Reused == nil {
			t.Error("the large link is not found by its target")
		}
	})
}

func TestReassignmentSkipsALockedRowAndReturnsToIt(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	ana := addUser(t, db, "ana", auth.RoleMember)
	ben := addUser(t, db, "ben", auth.RoleMember)
	createAt(t, db, ana, "held", 0)
	createAt(t, db, ana, "free", 1)
	job := startReassignment(t, db, sqldb.Reassignment{From: ana, To: ben, DeletesUser: true})

	onLink := dbtest.Hold(t, url, `SELECT FROM links WHERE key = 'held' FOR UPDATE`)
	onUser := dbtest.Hold(t, url, `SELECT FROM users WHERE name = 'ana' FOR KEY SHARE`)
	stepUntil(t, db, job, sqldb.StepBlocked)
	wantCodesOf(t, db, ben, "free")
	onLink.Release()
	stepUntil(t, db, job, sqldb.StepBlocked)
	wantCodesOf(t, db, ben, "free", "held")
	onUser.Release()
	stepUntil(t, db, job, sqldb.StepEnded)
}

// The model is a map from each deleted code to the account that may use it again.
func TestDeletedCodesFollowAnyOrderOfReassignments(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		random := rand.New(rand.NewPCG(1, 2))
		users := make([]auth.Account, 3)
		for i := range users {
			users[i] = addUser(t, db, fmt.Sprint("user", i), auth.RoleMember)
		}
		reserved := map[string]auth.Account{}
		for round := range 12 {
			code := fmt.Sprint("deleted", round)
			reserved[code] = users[random.IntN(len(users))]
			reserveCode(t, db, owned(reserved[code], link.Alias, code), round%3 == 0)

			order := random.Perm(len(users))
			job := sqldb.Reassignment{From: users[order[0]], To: users[order[1]], DeletesUser: round%4 == 3}
			reassign(t, db, job)
			for code, owner := range reserved {
				if owner.ID == job.From.ID {
					reserved[code] = job.To
				}
			}
			if job.DeletesUser {
				users[order[0]] = addUser(t, db, job.From.Name, auth.RoleMember)
			}
			check(t, db.Links.Each(t.Context(), auth.AllOwners(), func(l *link.Link) error {
				if l.Owner != reserved[l.Code].ID {
					t.Fatalf("%s is exported for %q; want %q", l.Code, l.OwnerName, reserved[l.Code].Name)
				}
				return nil
			}))
		}

		for code, owner := range reserved {
			stranger := users[slices.IndexFunc(users, func(u auth.Account) bool { return u.ID != owner.ID })]
			insert := &sqldb.LinkInsert{Link: owned(stranger, link.Alias, code)}
			check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert}))
			if !insert.Taken {
				t.Fatalf("%s has got %s, which is reserved for %s", stranger.Name, code, owner.Name)
			}
			dbtest.Create(t, db, owned(owner, link.Alias, code))
		}
	})
}

// reserveCode stores a link and deletes it, or else imports it as a deleted one.
func reserveCode(t *testing.T, db *sqldb.DB, l *link.Link, byImport bool) {
	t.Helper()
	if byImport {
		l.Deleted = true
		check(t, db.Links.Import(t.Context(), []*sqldb.LinkImport{{Link: l}}))
		return
	}
	dbtest.Create(t, db, l)
	deleteLink(t, db, l.Code)
}
