package sqldb_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/search"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// query builds a sqldb.LinkQuery in one expression.
type query struct{ sqldb.LinkQuery }

func everybody() (q query) {
	q.Owners = auth.AllOwners()
	return q
}

func ownedBy(userID int64) (q query) {
	q.Owners = auth.OwnedBy(userID)
	return q
}

func (q query) tag(name string) query {
	q.WithTags = sqldb.OneTag(name)
	return q
}

func (q query) search(text string) query {
	findDomain := func(name string) (int64, bool) { return link.DefaultDomain, name == "go.example" }
	q.Search, _ = search.Parse(text, findDomain)
	return q
}

func (q query) domain(id int64) query {
	q.Domain = &id
	return q
}

// status judges the status at noon.
func (q query) status(status link.Status) query {
	q.Status = status
	q.Now = noon
	return q
}

func (q query) byClicks() query {
	q.ByClicks = true
	return q
}

func (q query) reverse() query {
	q.Reverse = true
	return q
}

func (q query) after(position *sqldb.Position) query {
	q.After = position
	return q
}

func (q query) limit(n int) query {
	q.Limit = n
	return q
}

// wantListed follows a query through pages of two links, in both directions.
func wantListed(t *testing.T, db *sqldb.DB, q query, want ...string) {
	t.Helper()
	wantPages(t, db, q, want)
	reversed := slices.Clone(want)
	slices.Reverse(reversed)
	wantPages(t, db, q.reverse(), reversed)
}

func wantPages(t *testing.T, db *sqldb.DB, q query, want []string) {
	t.Helper()
	var got []string
	for q.Limit = 2; len(got) <= len(want); {
		page, err := db.Links.List(t.Context(), q.LinkQuery)
		check(t, err)
		if len(page) == 0 {
			break
		}
		for _, l := range page {
			got = append(got, l.Code)
			q.After = q.PositionOf(l)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%+v lists %q; want %q", q, got, want)
	}
}

func TestPagingPassesEqualRanksOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		users := []auth.Account{addUser(t, db, "ana", auth.RoleMember), addUser(t, db, "ben", auth.RoleMember)}
		var links []*link.Link
		for i, age := range []time.Duration{0, 1, 1, 1, 1, 1, 2} {
			l := owned(users[i%2], link.Alias, fmt.Sprint(i))
			l.CreatedAt = noon.Add(-age * time.Millisecond)
			l.Tags = []string{"all"}
			links = append(links, dbtest.Create(t, db, l))
		}
		record(t, db, batchOf(t, links[2], noon, 5), batchOf(t, links[1], noon, 3), batchOf(t, links[4], noon, 3))

		for _, tag := range []string{"", "all"} {
			wantListed(t, db, everybody().tag(tag), "0", "5", "4", "3", "2", "1", "6")
			wantListed(t, db, ownedBy(users[1].ID).tag(tag), "5", "3", "1")
			wantListed(t, db, everybody().tag(tag).byClicks(), "2", "4", "1", "0", "5", "3", "6")
		}
	})
}

func TestListByStatus(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		add := func(code string, expiresAt time.Time, disabled bool) {
			l := dbtest.NewLink(link.Alias, code)
			l.CreatedAt = noon
			l.ExpiresAt = expiresAt
			l.Disabled = disabled
			dbtest.Create(t, db, l)
		}
		add("forever", time.Time{}, false)
		add("soon", noon.Add(time.Millisecond), false)
		add("now", noon, false)
		add("off", noon, true)
		add("gone", time.Time{}, false)
		deleteLink(t, db, "gone")

		wantListed(t, db, everybody().status(link.StatusActive), "soon", "forever")
		wantListed(t, db, everybody().status(link.StatusExpired), "now")
		wantListed(t, db, everybody().status(link.StatusDisabled), "off")
	})
}

func TestSearchIsLiteralAndIgnoresCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		add := func(kind link.Kind, code, title, path string, tags ...string) {
			l := dbtest.NewLink(kind, code)
			l.Title = title
			l.URL += path
			l.Tags = tags
			dbtest.Create(t, db, l)
		}
		add(link.Alias, "percent", "50% off", "")
		add(link.Alias, "under_score", "", "")
		add(link.Alias, "backslash", `C:\dir's`, "")
		add(link.Alias, "decoy", "50 is off, underXscore", "")
		add(link.Alias, "title", "Große ÉCOLE", "")
		add(link.Alias, "tag", "", "", "Привет")
		add(link.Alias, "Árbol", "", "")
		add(link.Alias, "target", "", "Menu/caf%C3%A9%20noir")
		add(link.Generated, "AbCdEfG", "", "")
		add(link.Imported, "Ñandú", "", "")

		for _, test := range []struct{ search, want string }{
			{"50% off", "percent"},
			{"_", "under_score"},
			{`\`, "backslash"},
			{"'", "backslash"},
			{"école", "title"},
			{"GROSSE", "title"},
			{"ПРИВ", "tag"},
			{"ÁRBOL", "Árbol"},
			{"mENU/", "target"},
			{"café noir", "target"},
			{"CAFÉ", "target"},
			{"aBcDeF", "AbCdEfG"},
			{"Ñandú", "Ñandú"},
			{"ñANDÚ", "Ñandú"},
		} {
			t.Run(test.search, func(t *testing.T) { wantListed(t, db, everybody().search(test.search), test.want) })
		}
	})
}

func TestTagsFollowEditsAndDeletes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		ben := addUser(t, db, "ben", auth.RoleMember)
		add := func(owner auth.Account, code string, tags ...string) {
			l := owned(owner, link.Alias, code)
			l.CreatedAt = noon
			l.Tags = tags
			dbtest.Create(t, db, l)
		}
		add(ana, "edited", "both", "old")
		add(ana, "deleted", "both", "gone")
		add(ana, "kept", "both", "red")
		add(ben, "other", "both")
		editLink(t, db, "edited", func(l *link.Link) { l.Tags = []string{"new", "both"} })
		deleteLink(t, db, "deleted")

		for after, want := range map[string][]sqldb.Tag{
			"":    {{Name: "both", Links: 2}, {Name: "new", Links: 1}},
			"new": {{Name: "red", Links: 1}},
		} {
			got, err := db.Tags.List(t.Context(), auth.OwnedBy(ana.ID), after, 2)
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("Tags after %q = %v, %v; want %v", after, got, err, want)
			}
		}
		wantListed(t, db, ownedBy(ana.ID).tag("both"), "kept", "edited")
		wantListed(t, db, everybody().tag("old"))
		wantListed(t, db, everybody().search("old"))
	})
}
