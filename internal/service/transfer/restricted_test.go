package transfer_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// nativeLink returns the line of a link to https://example.com/ with more properties, which may replace those.
func nativeLink(code, properties string) string {
	return fmt.Sprintf(`{"atajo": 1, "code": %q, "url": "https://example.com/", %s}`+"\n", code, properties)
}

func TestWhoMayImportForATeam(t *testing.T) {
	s := newSite(t)
	team := s.AddTeam("print")
	editor := s.Join(s.AddMember("editor"), team, auth.TeamEditor)
	creator := editor
	creator.Scope = auth.ScopeCreate
	for name, test := range map[string]struct {
		p       auth.Principal
		refusal string
	}{
		"manager":  {p: s.Join(s.AddMember("manager"), team, auth.TeamManager)},
		"editor":   {p: editor},
		"key":      {p: auth.NewPrincipal(team, auth.ScopeWrite)},
		"creator":  {creator, "the write scope"},
		"viewer":   {s.Join(s.AddMember("viewer"), team, auth.TeamViewer), "needs the role editor"},
		"outsider": {s.AddMember("outsider"), "neither you nor one of your teams"},
	} {
		named := nativeLink(name+"2", `"owner": "print"`)
		byFile, _ := s.Transfer.Import(t.Context(), test.p, oneFile(named), transfer.Options{})
		file := oneFile("https://example.com/," + name)
		_, err := s.Transfer.Import(t.Context(), test.p, file, transfer.Options{Owner: "print"})
		if test.refusal != "" {
			servicetest.WantError(t, err, errs.KindForbidden, test.refusal)
			wantEqual(t, name+": links for the owner in the file", byFile.Created, 0)
			continue
		}
		servicetest.Check(t, err)
		wantEqual(t, name, s.ownerAndCreator(name), [2]string{"print", test.p.Account.Name})
		wantEqual(t, name+" by the file", s.ownerAndCreator(name+"2"), [2]string{"print", test.p.Account.Name})
	}
}

func TestMembersImportRefusesEachRowThatOnlyAnAdminMayAdd(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	s.AddLink(s.AddMember("bob"), "wiki", links.Fields{OptionFields: links.OptionFields{ForwardPath: new(true)}})
	s.addDomain("brand.example", domains.Fields{})
	before := s.exportAll()
	costly := strings.Replace(auth.NoPassword, "m=19456,t=2", "m=65536,t=8", 1)

	for line, want := range map[string]string{
		`{"atajo": 1, "type": "domain", "domain": "new.example"}`:                      "only an admin",
		`{"atajo": 1, "type": "domain", "rootUrl": "https://example.com/"}`:            "only an admin",
		`{"atajo": 1, "type": "blockedHost", "host": "example.org"}`:                   "only an admin",
		`{"atajo": 1, "type": "suspendedUser", "owner": "eve"}`:                        "only an admin",
		`{"atajo": 2, "type": "deactivatedUser", "owner": "eve"}`:                      "only an admin",
		`{"atajo": 2, "type": "team", "team": "mine"}`:                                 "only an admin",
		`{"atajo":2,"type":"teamMember","team":"mine","member":"ana","role":"viewer"}`: "only an admin",
		`{"atajo": 1, "type": "deletedCode", "code": "a", "owner": "ana"}`:             "only an admin",
		`{"atajo": 1, "code": "a", "kind": "alias", "url": "https://brand.example/a"}`: "url: ",

		nativeLink("a", `"owner": "bob"`):                           `"bob" is neither you nor one of your teams`,
		nativeLink("a", `"owner": "eve"`):                           `"eve" is neither you nor one of your teams`,
		nativeLink("a", `"owner": "mine", "ownerType": "team"`):     `"mine" is neither you nor one of your teams`,
		nativeLink("a", `"kind": "alias"`):                          "a link that has no owner",
		nativeLink("a", `"domain": "new.example"`):                  "an admin must add it first",
		nativeLink("a", `"clicks": 1000000001`):                     "only an admin",
		nativeLink("a", `"passwordHash": "`+costly+`"`):             "other costs",
		nativeLink("sale.", `"title": ""`):                          "ask an admin",
		nativeLink("wiki/login", `"title": ""`):                     "forwards paths",
		nativeLink("API", `"title": ""`):                            "reserved",
		"code,url\nsa\u2060le,https://example.com/":                 "ask an admin",
		"short url,url\nhttps://new.example/a,https://example.com/": "an admin must add it first",
	} {
		report := s.importAs(ana, line, transfer.Options{KeepDomains: true})
		wantEqual(t, line, countsOf(report), counts{failed: 1})
		wantContains(t, messages(report.Errors), want)
	}
	wantEqual(t, "the export", s.exportAll(), before)
	_, err := s.DB.Accounts.Find(t.Context(), "eve")
	wantEqual(t, "the user in the file", errs.KindOf(err), errs.KindNotFound)
}

func TestMembersImportSaysHowALinkDiffersFromItsRow(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	file := nativeLink("locked", `"locked": true`) +
		nativeLink("forged", `"createdBy": "admin"`) +
		nativeLink("kept", `"createdBy": "Ana", "clicks": 40, "passwordHash": "`+auth.NoPassword+`"`)

	report := s.importAfterDryRun(ana, file)
	wantEqual(t, "lines with warnings", lineNumbers(report.Warnings), []int{1, 2})
	wantContains(t, messages(report.Warnings), "comes in disabled", `it is "ana" and not "admin"`)
	locked := s.getLink("locked")
	wantEqual(t, "locked and disabled", []bool{locked.Locked, locked.Disabled}, []bool{false, true})
	wantEqual(t, "the creator", s.getLink("forged").CreatedBy, "ana")
	wantEqual(t, "the imported clicks", s.getLink("kept").ImportedClicks, 40)
	wantEqual(t, "the hash", s.getLink("kept").Opts().PasswordHash, auth.NoPassword)

	second := s.importAs(ana, file, transfer.Options{})
	wantEqual(t, "counts of a second import", countsOf(second), counts{unchanged: 3})
	wantEqual(t, "warnings of a second import", messages(second.Warnings), "")
}

func TestMembersReportSaysOfOtherPeoplesCodesOnlyThatTheyAreTaken(t *testing.T) {
	const file = `code,url,title
same,https://example.com/Same,Guess
other,https://example.com/guess,
gone,https://example.com/guess,
spam,https://spam.example/,
mine,https://example.com/guess,
back,https://example.com/back,
`
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		ana := s.AddMember("ana")
		bob := s.AddMember("bob")
		for _, code := range []string{"Same", "Other", "Gone"} {
			s.AddLink(bob, code, links.Fields{})
		}
		s.AddLink(bob, "spam", links.Fields{URL: new("https://spam.example/")})
		s.AddLink(ana, "mine", links.Fields{})
		s.AddLink(ana, "back", links.Fields{})
		s.deleteLink("", "gone")
		s.deleteLink("", "back")
		s.blockSpamHost()

		report := s.importAfterDryRun(ana, file)
		wantEqual(t, "counts", countsOf(report), counts{created: 1, failed: 5})
		for i, code := range []string{"same", "other", "gone"} {
			wantEqual(t, code, report.Errors[i].Message, fmt.Sprintf("code: %q is taken; choose another", code))
		}
		wantContains(t, report.Errors[3].Message, "links to spam.example are")
		wantContains(t, report.Errors[4].Message, "leads to https://example.com/mine")
	})
}

func TestRowWithoutACodeTellsNothingOfItsLinkOnceThatIsGivenAway(t *testing.T) {
	const file = "url,title\nhttps://example.com/,Mine"
	s := newSite(t)
	ana := s.AddMember("ana")
	s.importAs(ana, file, transfer.Options{})
	for code := range s.exportedLinks() {
		fields := links.Fields{Owner: new("admin"), Title: new("Secret")}
		_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: code}, fields)
		servicetest.Check(t, err)
	}
	report := s.importAs(ana, file, transfer.Options{})
	wantEqual(t, "the warning", messages(report.Warnings),
		"this row was imported before, and its link has since gone to another owner")
}

func TestOneMembersImportsLeaveSlotsForTheOthers(t *testing.T) {
	s := newSite(t)
	// With a context that has ended, a call fails where it would otherwise wait.
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	acquire := func(p auth.Principal, want errs.Kind) (release func()) {
		t.Helper()
		release, err := s.Transfer.AcquireImportSlot(canceled, p)
		wantEqual(t, "the error for "+p.Account.Name, errs.KindOf(err), want)
		return release
	}

	ana := s.AddMember("ana")
	release := acquire(ana, 0)
	acquire(ana, errs.KindRateLimited)
	acquire(s.AddMember("ben"), 0)
	acquire(s.AddMember("cat"), 0)
	dan := s.AddMember("dan")
	acquire(dan, errs.KindUnavailable)
	acquire(s.Admin, 0)
	release()
	acquire(dan, 0)
}
