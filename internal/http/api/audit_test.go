package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

type auditEntry struct {
	ID                            int
	Actor, Action, Subject, Owner string
	RevertedTo                    int
	Changes                       map[string]change
}

// auditLog returns the entries on all pages of a query, newest first.
func (c client) auditLog(query string) []auditEntry {
	c.T.Helper()
	entries, _ := allPages[auditEntry](c, "/api/audit?"+query)
	return entries
}

// auditLines returns the actor, action and subject of each entry of auditLog.
func (c client) auditLines(query string) []string {
	c.T.Helper()
	var lines []string
	for _, entry := range c.auditLog(query) {
		lines = append(lines, entry.Actor+" "+entry.Action+" "+entry.Subject)
	}
	return lines
}

func TestAuditLogShowsALinksTextOnlyWhileTheLinkExists(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		long := target + strings.Repeat("x", 5000) // Such a link is not read together with others.
		ana.create(object{"alias": "sale"})
		ana.edit("sale", object{"url": otherTarget, "disabled": true})
		ana.revert("sale", 1).Expect(200)
		ana.edit("sale", object{"url": long})
		ana.Patch("/api/links/sale", object{"url": "nowhere"}).ExpectProblem(422)
		ana.WithHeader("If-Match", `"1"`).Delete("/api/links/sale").ExpectProblem(412)
		urlChanges := func() (changes []change) {
			for _, entry := range s.admin.auditLog("actor=ana&limit=3") {
				if entry.Subject == "sale" {
					changes = append(changes, entry.Changes["url"])
				}
			}
			return changes
		}
		apitest.Equal(t, "the changes", urlChanges(), []change{
			{From: target, To: long}, {From: otherTarget, To: target}, {From: target, To: otherTarget}, {To: target},
		})

		ana.Delete("/api/links/sale").Expect(204)
		ana.create(object{"alias": "sale", "url": thirdTarget}) // The old entries must not get this link's text.
		redacted := change{Redacted: true}
		apitest.Equal(t, "the changes", urlChanges(),
			[]change{{To: thirdTarget}, {}, redacted, redacted, redacted, redacted})
		revert := s.admin.auditLog("action=link.updated")[1]
		apitest.Equal(t, "the revert", revert, auditEntry{
			ID: revert.ID, Actor: "ana", Action: "link.updated", Subject: "sale", Owner: "ana", RevertedTo: 1,
			Changes: map[string]change{"url": redacted, "disabled": {From: true, To: false}},
		})
	})
}

func TestBatchGivesAnEntryForEachLinkThatItCreates(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		want := []string{"admin link.created " + s.admin.create(object{"alias": "taken"}).Code}
		plain := slices.Repeat([]any{object{"url": otherTarget}}, 120) // PostgreSQL stores these in one statement.
		for _, batch := range [][]any{
			append(plain, object{"url": "nowhere"}),
			{
				object{"url": target, "reuse": true},
				object{"url": target, "alias": "taken"},
				object{"url": thirdTarget, "reuse": true},
				object{"url": thirdTarget, "reuse": true},
				object{"url": target, "alias": "new", "tags": []string{"a"}},
			},
		} {
			for _, result := range s.admin.batch(batch...) {
				if result.Error == nil && !result.Reused {
					want = append(want, "admin link.created "+result.Link.Code)
				}
			}
		}
		apitest.Equal(t, "the new links", len(want), 123)
		got := s.admin.auditLines("action=link.created&limit=25")
		apitest.Equal(t, "the entries", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	})
}

func TestImportGivesAnEntryForEachLinkThatItStores(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		const file = "code,url\nfirst," + target + "\nbad,not a URL\nsecond," + otherTarget + "\n"
		for range 2 { // The second import stores nothing.
			s.admin.Post("/api/import", file).Expect(200)
		}
		apitest.Equal(t, "the entries", s.admin.auditLines("action=link.imported"),
			[]string{"admin link.imported second", "admin link.imported first"})
		s.admin.edit("second", object{"url": thirdTarget})
		imported := s.admin.auditLog("action=link.imported")[0]
		apitest.Equal(t, "the first target", imported.Changes["url"], change{To: otherTarget})
	})
}

func TestManagersReadOnlyTheAuditLogOfTheirTeams(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	shop, press, other := s.AddTeam("shop"), s.AddTeam("press"), s.AddTeam("other")
	s.AddTeam("secret")
	mia := s.Join(s.AddMember("mia"), shop, auth.TeamManager)
	mia = s.Join(s.Join(mia, press, auth.TeamManager), other, auth.TeamEditor)
	manager := s.clientFor(mia, auth.ScopeRead)
	editor := s.clientFor(s.Join(s.AddMember("ed"), shop, auth.TeamEditor), auth.ScopeWrite)
	for _, owner := range []string{"shop", "press", "other", "secret", "mia"} {
		s.admin.create(object{"alias": owner + "-link", "owner": owner})
	}

	apitest.Equal(t, "all teams", manager.auditLines("action=link.created"),
		[]string{"admin link.created press-link", "admin link.created shop-link"})
	apitest.Equal(t, "one team", manager.auditLines("owner=PRESS"),
		[]string{"admin link.created press-link", "admin team.member_added press", "admin team.created press"})
	for _, owner := range []string{"other", "secret", "unknown", "mia", "ed"} {
		manager.Get("/api/audit?owner="+owner).ExpectProblem(403, fmt.Sprintf("%q is not a team that you", owner))
		editor.Get("/api/audit?owner="+owner).ExpectProblem(403, "only admins and the managers")
	}
	editor.Get("/api/audit").ExpectProblem(403)
	teamKey := apitest.Decode[apiKey](s.admin.Post("/api/keys", object{"team": "shop", "scope": "write"}).Expect(201))
	s.withKey(teamKey.Key).Get("/api/audit").ExpectProblem(403)

	s.admin.edit("shop-link", object{"owner": "secret", "url": "https://later.example/", "maxClicks": 5})
	s.admin.edit("shop-link", object{"url": "https://later.example/again"})
	moves := manager.auditLog("action=link.updated")
	apitest.Equal(t, "the edits", len(moves), 1)
	apitest.Equal(t, "the move", moves[0].Changes, map[string]change{
		"owner": {From: "shop", To: "secret"}, "url": {Redacted: true}, "maxClicks": {Redacted: true},
	})
	if body := manager.Get("/api/audit").Expect(200, target).Body; strings.Contains(body, "later.example") {
		t.Errorf("the manager learns what the link became: %s", body)
	}
	s.admin.Get("/api/audit?owner=shop").Expect(200, "later.example")

	s.admin.Patch("/api/teams/secret", object{"name": "takeover"}).Expect(200)
	if body := manager.Get("/api/audit").Expect(200).Body; strings.Contains(body, "takeover") {
		t.Errorf("the manager learns the new name of another team: %s", body)
	}
}

func TestAuditFiltersAreCheckedAndApplied(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.newMember("Ángel").create(object{"alias": "sale"})
	s.admin.Delete("/api/links/sale").Expect(204)
	s.admin.Delete("/api/users/Ángel").Expect(204)

	const query = "actor=áNGEL&action=link.created"
	want := []string{"Ángel link.created sale"}
	day := func(offset int) string { return time.Now().UTC().AddDate(0, 0, offset).Format(time.DateOnly) }
	apitest.Equal(t, "a deleted user's", s.admin.auditLines(query), want)
	apitest.Equal(t, "these days'", s.admin.auditLines(query+"&from="+day(-1)+"&to="+day(0)), want)
	apitest.Equal(t, "earlier ones", s.admin.auditLines(query+"&to="+day(-2)), nil)
	apitest.Equal(t, "later ones", s.admin.auditLines(query+"&from="+day(1)), nil)

	s.admin.Get("/api/audit?action=link.changed").ExpectProblem(422, "action", "link.updated", "key.created")
	s.admin.Get("/api/audit?actor=a%00").ExpectProblem(422, "actor")
	s.admin.Get("/api/audit?from=yesterday").ExpectProblem(422, "from")
	s.admin.Get("/api/audit?cursor=x").ExpectProblem(422, "cursor")
	s.admin.Get("/api/audit?owner=nobody").ExpectProblem(404, "nobody")
}
