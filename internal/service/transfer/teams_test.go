package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// newSiteWithTeams returns a site on which "print" has two links and a deleted code, "idle" has only members, and
// "empty" has nothing. Ben, who made one of the links, is deactivated and suspended.
func newSiteWithTeams(t *testing.T) (s *site, viewer auth.Principal) {
	t.Helper()
	s = newSite(t)
	team := s.AddTeam("Print")
	ben := s.Join(s.AddMember("ben"), team, auth.TeamEditor)
	viewer = s.Join(s.AddMember("vic"), team, auth.TeamViewer)
	s.Join(s.Join(s.AddMember("ana"), team, auth.TeamManager), s.AddTeam("idle"), auth.TeamViewer)
	s.AddTeam("empty")

	s.AddLink(ben, "own", links.Fields{})
	s.AddLink(ben, "sale", links.Fields{Owner: new("print")})
	s.AddLink(ben, "old", links.Fields{Owner: new("print")})
	s.deleteLink("", "old")
	dbtest.Create(t, s.DB, dbtest.NewLink(link.Generated, "nobody1"))
	_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "nobody1"}, links.Fields{Owner: new("print")})
	servicetest.Check(t, err)

	inactive := accounts.UserFields{Deactivated: new(true), Suspended: new(true)}
	_, err = s.Users.Edit(t.Context(), s.Admin, "ben", inactive)
	servicetest.Check(t, err)
	return s, viewer
}

// membersByTeam describes the members of every team.
func (s *site) membersByTeam() map[string]string {
	s.t.Helper()
	teams, err := s.Teams.List(s.t.Context(), s.Admin, paging.Request{})
	servicetest.Check(s.t, err)
	byTeam := map[string]string{}
	for _, team := range teams.Items {
		members, err := s.Teams.Members(s.t.Context(), s.Admin, team.Name, paging.Request{})
		servicetest.Check(s.t, err)
		var described []string
		for _, member := range members.Items {
			described = append(described, fmt.Sprint(member.User.Name, " ", member.Role))
		}
		byTeam[team.Name] = strings.Join(described, ", ")
	}
	return byTeam
}

func (s *site) getUser(name string) auth.Account {
	s.t.Helper()
	user, err := s.Users.Get(s.t.Context(), s.Admin, name)
	servicetest.Check(s.t, err)
	return user
}

// ownerAndCreator returns the names of a link's owner and creator.
func (s *site) ownerAndCreator(code string) [2]string {
	s.t.Helper()
	l := s.getLink(code)
	return [2]string{l.OwnerName, l.CreatedBy}
}

func TestAdminsExportCarriesTeamsMembersAndDeactivatedUsers(t *testing.T) {
	from, _ := newSiteWithTeams(t)
	file := from.exportAll()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		to := newSiteOn(t, db)
		report := to.importAfterDryRun(to.Admin, file)
		wantEqual(t, "counts", countsOf(report), counts{created: 3})
		wantEqual(t, "warnings", messages(report.Warnings), "")
		wantEqual(t, "added teams", report.AddedTeams, []string{"Print", "idle", "empty"})
		wantEqual(t, "added users", report.AddedUsers, []string{"ana", "ben", "vic"})
		wantEqual(t, "members", to.membersByTeam(), map[string]string{
			"Print": "ana manager, ben editor, vic viewer", "idle": "ana viewer", "empty": "",
		})
		ben := to.getUser("ben")
		wantEqual(t, "Ben is deactivated and suspended", ben.Deactivated && ben.Suspended, true)
		wantEqual(t, "the team's link", to.ownerAndCreator("sale"), [2]string{"Print", "ben"})
		wantEqual(t, "the link that was anonymous", to.ownerAndCreator("nobody1"), [2]string{"Print", ""})
		wantEqual(t, "the export", to.exportAll(), file)

		second := to.importAfterDryRun(to.Admin, file)
		wantEqual(t, "counts of a second import", countsOf(second), counts{unchanged: 3})
		wantEqual(t, "warnings of a second import", messages(second.Warnings), "")
		wantEqual(t, "the export after a second import", to.exportAll(), file)
	})
}

func TestTeamsLinksComeBackToATeamFromEveryKindOfExport(t *testing.T) {
	from, viewer := newSiteWithTeams(t)
	for name, file := range map[string]string{
		"the admin's CSV":     from.export(from.Admin, transfer.CSV),
		"a viewer's CSV":      from.exportOf(viewer, "print", transfer.CSV),
		"a viewer's own JSON": from.exportOf(viewer, "print", transfer.JSONLines),
	} {
		to := newSite(t)
		wantEqual(t, name+": added teams", to.importFile(file).AddedTeams, []string{"Print"})
		wantEqual(t, name+": members", to.membersByTeam(), map[string]string{"Print": ""})
		wantEqual(t, name+": the link", to.ownerAndCreator("sale"), [2]string{"Print", "ben"})
	}
}

func TestOnlyLinesAboutTeamsAndDeactivationsNeedTheSecondFormat(t *testing.T) {
	from, _ := newSiteWithTeams(t)
	for line := range strings.Lines(from.exportAll()) {
		isNew := strings.Contains(line, `"team"`) || strings.Contains(line, "deactivatedUser")
		wantEqual(t, line, strings.HasPrefix(line, `{"atajo":2,`), isNew)
	}
}

func TestExportOfOneOwnerHoldsOnlyTheirLinks(t *testing.T) {
	s, viewer := newSiteWithTeams(t)
	s.blockSpamHost()
	file := s.exportOf(viewer, "PRINT", transfer.JSONLines)
	wantEqual(t, "lines", strings.Count(file, "\n"), 2)
	wantContains(t, file, `"code":"sale"`, `"code":"nobody1"`)
	wantEqual(t, "the admin's export of the team", s.exportOf(s.Admin, "print", transfer.JSONLines), file)
	wantEqual(t, "the viewer's export without an owner", s.export(viewer, transfer.JSONLines), "")

	for _, name := range []string{"idle", "ben", "unknown"} {
		_, err := s.Transfer.Export(t.Context(), viewer, name, transfer.CSV)
		servicetest.WantError(t, err, errs.KindNotFound, fmt.Sprintf("there is no user or team named %q", name))
	}
}

func TestImportChangesNobodysAccessToWhatIsHere(t *testing.T) {
	from, _ := newSiteWithTeams(t)
	to := newSite(t)
	to.Join(to.AddMember("ana"), to.AddTeam("print"), auth.TeamViewer)
	to.AddMember("ben")

	report := to.importAfterDryRun(to.Admin, from.exportAll())
	wantContains(t, messages(report.Warnings),
		`"ana" is manager of "print" in the file, but stays viewer here`,
		`"ben" is editor of "print" in the file, but is no member here`,
		`"vic" is viewer of "print" in the file, but is no member here`,
		`"ben" is deactivated in the file but not here`)
	wantEqual(t, "members", to.membersByTeam(),
		map[string]string{"print": "ana viewer", "idle": "ana viewer", "empty": ""})
	wantEqual(t, "Ben is active", to.getUser("ben").IsActive(), true)
	wantEqual(t, "the owner", to.getLink("sale").OwnerName, "print")
}

func TestNameThatIsAUserOnOneSideAndATeamOnTheOtherIsReported(t *testing.T) {
	from, _ := newSiteWithTeams(t)
	to := newSite(t)
	to.AddMember("print")
	to.AddTeam("ben")

	report := to.importAfterDryRun(to.Admin, from.exportAll())
	// The team fails with its three members, two links and deleted code, and Ben's suspension and deactivation do.
	wantEqual(t, "counts", countsOf(report), counts{created: 1, failed: 9})
	wantEqual(t, "errors about the team", strings.Count(messages(report.Errors), "a team in the file but a user"), 7)
	wantContains(t, messages(report.Warnings), `"ben" is a user in the file but a team here`)
	wantEqual(t, "the links of the user", to.exportOf(to.Admin, "print", transfer.JSONLines), "")
}

func TestImportForOneOwnerAddsNoAccounts(t *testing.T) {
	from, _ := newSiteWithTeams(t)
	to := newSite(t)
	to.AddTeam("web")
	report := to.importWith(from.exportAll(), transfer.Options{Owner: "WEB"})
	wantEqual(t, "added accounts", len(report.AddedUsers)+len(report.AddedTeams), 0)
	wantContains(t, messages(report.Warnings), `the team "idle" is left out`, `the member "vic" is left out`)
	wantEqual(t, "the link", to.ownerAndCreator("own"), [2]string{"web", "ben"})
}

func TestFileWithoutCreatorsOrOwnerTypesGoesByWhatIsHere(t *testing.T) {
	s := newSite(t)
	s.AddTeam("print")
	report := s.importFile(`{"atajo":1,"code":"a","kind":"alias","url":"https://example.com/","owner":"ana"}
{"atajo":1,"code":"b","url":"https://example.com/","owner":"print"}`)
	wantEqual(t, "warnings", messages(report.Warnings), "")
	wantEqual(t, "the exported link", s.ownerAndCreator("a"), [2]string{"ana", "ana"})
	wantEqual(t, "the link that was added by hand", s.ownerAndCreator("b"), [2]string{"print", "admin"})
}

func TestColumnsAboutPeopleMeanNothingInAForeignFile(t *testing.T) {
	s := newSite(t)
	report := s.importFile("Team,Print,Created by,Ana\n\n" +
		"code,url,team,created by\nsale,https://example.com/,print,ana\n")
	wantEqual(t, "ignored columns", report.IgnoredColumns, []string{"team", "created by"})
	wantEqual(t, "the link", s.ownerAndCreator("sale"), [2]string{"admin", "admin"})
}

func TestKeywordsInAnEditedExportMayHaveSpacesAndCapitals(t *testing.T) {
	s := newSite(t)
	report := s.importFile(`{"atajo":2,"type":" teamMember ","team":"print","member":"ana","role":" Editor"}
{"atajo":2,"code":"a","kind":"Alias ","url":"https://example.com/","owner":"web","ownerType":" Team"}`)
	wantEqual(t, "errors", messages(report.Errors), "")
	wantEqual(t, "members", s.membersByTeam(), map[string]string{"print": "ana editor", "web": ""})
	wantEqual(t, "the kind", s.getLink("a").Kind, link.Alias)
}
