package dashboard

import (
	"net/url"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// teamName needs escaping in a path, in a query and in HTML.
const teamName = "R&D/../<b>#1?"

// teamSite has a team that owns the link "shared", which edda has created. Its members are named after their roles.
// edda also has the link "mine". otto is in no team.
type teamSite struct {
	*site
	team                   auth.Account
	page, list             string // The URLs of the team's page and of its links.
	vera, edda, mani, otto auth.Principal
}

func newTeamSite(t *testing.T) teamSite {
	t.Helper()
	s := teamSite{site: newSite(t)}
	s.page = "/-/teams/" + url.PathEscape(teamName)
	s.list = "/-/?owner=" + url.QueryEscape(teamName)
	s.team = s.AddTeam(teamName)
	s.vera = s.Join(s.AddMember("vera"), s.team, auth.TeamViewer)
	s.edda = s.Join(s.AddMember("edda"), s.team, auth.TeamEditor)
	s.mani = s.Join(s.AddMember("mani"), s.team, auth.TeamManager)
	s.otto = s.AddMember("otto")
	s.AddLink(s.edda, "shared", links.Fields{Owner: new(teamName), Tags: &[]string{"ours"}})
	s.AddLink(s.edda, "mine", links.Fields{Tags: &[]string{"private"}})
	return s
}

// members returns the team's members, as in "edda:editor mani:manager".
func (s teamSite) members() string {
	s.t.Helper()
	page, err := s.Teams.Members(s.t.Context(), s.Admin, teamName, paging.Request{})
	servicetest.Check(s.t, err)
	var members []string
	for _, member := range page.Items {
		members = append(members, member.User.Name+":"+string(member.Role))
	}
	return strings.Join(members, " ")
}

// attrs returns an attribute of each element that matches a selector.
func (r response) attrs(selector, name string) []string {
	var values []string
	for _, element := range r.dom.Find(selector).EachIter() {
		values = append(values, element.AttrOr(name, ""))
	}
	return values
}

func TestAdminMakesRenamesAndDeletesATeam(t *testing.T) {
	s := newTeamSite(t)
	teams := s.browserOf(s.Admin).open("/-/teams")
	teams.submit("Make the team", inputs{"name": "VERA"}).expectInputError(409, "name", "already a user")
	made := teams.submit("Make the team", inputs{"name": "a/b"}).expectPath("/-/teams/a%2Fb").expectText("No members")

	rename := made.follow("Rename…")
	rename.submit("Rename the team", inputs{"name": ".."}).expectInputError(422, "name", "dots")
	renamed := rename.submit("Rename the team", inputs{"name": "c/d/"}).expectPath("/-/teams/c%2Fd%2F")
	made.follow("Rename…").expect(404).expectText("no team named")
	left := renamed.follow("Delete…").submit("Delete the team", nil).expectPath("/-/teams")
	equal(t, "the teams", left.texts(".entries b"), []string{teamName})

	refused := left.row(teamName).follow(teamName).follow("Delete…").expect(409).expectText("still owns links")
	equal(t, "the links in the way", refused.follow("Show its links").text(".short bdi"), "shared")
}

func TestTeamPageOffersEachRoleWhatItMayDo(t *testing.T) {
	s := newTeamSite(t)
	const offers = "main .actions a, main .inline button, .entries li:first-child button"
	const ofManager = "Links|Overview|Keys|Audit log|Add the member|Make a viewer|Make a manager|Remove…|" +
		"Transfer the links…"
	for _, c := range []struct {
		who        auth.Principal
		role, want string
	}{
		{s.vera, "viewer", "Links|Overview"},
		{s.edda, "editor", "Links|Overview|Leave the team…"}, // The first row is her own.
		{s.mani, "manager", ofManager},
		{s.Admin, "", ofManager + "|Rename…|Delete…"},
	} {
		teams := s.browserOf(c.who).open("/-/password").follow("Teams")
		equal(t, "the role of "+c.who.Account.Name, teams.text(".entries .badge"), c.role)
		page := teams.row(teamName).follow(teamName).expectPath(s.page)
		equal(t, "the members", page.text(".entries b"), "edda mani vera")
		equal(t, "the offers to "+c.who.Account.Name, strings.Join(page.texts(offers), "|"), c.want)
	}
}

func TestOnlyAManagerChangesMembersAndOnlyAnAdminTheTeam(t *testing.T) {
	s := newTeamSite(t)
	before := s.members()
	post := func(p auth.Principal, path string) response {
		b := s.browserOf(p)
		values := url.Values{"confirmed": {""}, "user": {"otto"}, "role": {"manager"}, "name": {"other"}}
		values.Set("token", b.csrfToken())
		return b.post(path, values)
	}
	for _, path := range []string{s.page, s.page + "/members/vera/role", s.page + "/members/mani/remove"} {
		post(s.otto, path).expect(404)
		post(s.vera, path).expect(403)
		post(s.edda, path).expect(403)
	}
	for _, path := range []string{"/-/teams", s.page + "/rename", s.page + "/delete"} {
		post(s.mani, path).expect(403)
	}
	equal(t, "the members", s.members(), before)
}

func TestManagerAddsChangesAndRemovesMembers(t *testing.T) {
	s := newTeamSite(t)
	s.AddMember("x/y")
	page := s.browserOf(s.mani).open(s.page)
	equal(t, "the users suggested to a manager", page.attrs("#known-users option", "value"), nil)
	suggested := s.browserOf(s.Admin).open(s.page).attrs("#known-users option", "value")
	equal(t, "the users suggested to an admin", suggested, []string{"admin", "otto", "x/y"})

	page.submit("Add the member", inputs{"user": "nobody"}).expectInputError(422, "user", "no user named")
	page.submit("Add the member", inputs{"user": "Mani"}).expectInputError(409, "user", "already a manager")
	page = page.submit("Add the member", inputs{"user": "x/y", "role": "viewer"}).expectPath(s.page)
	page = page.row("x/y").submit("Make an editor", nil).expectPath(s.page).expectText("x/y is now an editor")
	page.row("vera").submit("Remove…", nil).submit("Remove the member", nil).expectPath(s.page)
	// A page from before the removal must not bring her back.
	page.row("vera").submit("Make an editor", nil).expect(404).expectText("no member named")
	equal(t, "the members", s.members(), "edda:editor mani:manager x/y:editor")
}

func TestManagerIsAskedBeforeGivingUpTheirRole(t *testing.T) {
	s := newTeamSite(t)
	b := s.browserOf(s.mani)
	question := b.open(s.page).row("mani").submit("Make a viewer…", nil).expectText("your own role")
	contains(t, "the members before the answer", s.members(), "mani:manager")
	question.submit("Change the role", nil).expectPath(s.page).expectText("You are a viewer")

	s.Join(s.mani, s.team, auth.TeamManager)
	b.open(s.page).row("mani").submit("Leave the team…", nil).submit("Leave the team", nil).
		expectPath("/-/").expectText("You have left")
	equal(t, "the members", s.members(), "edda:editor vera:viewer")
}

func TestViewerLeavesATeamButRemovesNobodyElse(t *testing.T) {
	s := newSite(t)
	team := s.AddTeam("sales")
	s.Join(s.AddMember("ben"), team, auth.TeamViewer)
	ana := s.browserOf(s.Join(s.AddMember("ana"), team, auth.TeamViewer))

	ana.get("/-/teams/sales/members/ben/remove").expect(403)
	ana.open("/-/teams/sales").submit("Leave the team…", nil).submit("Leave the team", nil).
		expectText("You have left sales.")
	ana.get("/-/teams/sales").expect(404)
}
