package transfer_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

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

// addLinksWithEveryField adds eight links that together use every field. It returns the member who owns four of them.
func (s *site) addLinksWithEveryField() auth.Principal {
	s.t.Helper()
	ctx := s.t.Context()
	ana := s.AddMember("ana")
	s.addDomain("brand.example", domains.Fields{
		RootURL:     new("https://example.com/"),
		NotFoundURL: new("https://example.com/404"),
	})
	_, err := s.Domains.Edit(ctx, s.Admin, "", domains.Fields{RootURL: new("https://example.com/home")})
	servicetest.Check(s.t, err)

	s.importFile("code,url,clicks\nFAQ,https://example.com/print,12\n50%2525,https://example.com/half,0")
	s.AddLink(ana, "faq", links.Fields{
		Title:    new(` =1+1, "so" `),
		Tags:     &[]string{"a|b", "c, d", "-e"},
		Disabled: new(true),
	})
	s.AddLink(s.Admin, "-Locked", links.Fields{Title: new("'@home"), Tags: &[]string{"+x", "y, z"}, Locked: new(true)})
	s.AddLink(ana, "secret", links.Fields{OptionFields: links.OptionFields{Password: new("open sesame")}})

	limited, err := s.createAlias(ana, "brand.example", "Menú", links.Fields{
		ExpiresAt:  new(time.Now().Add(time.Hour)),
		ExternalID: new("+34 007"),
		OptionFields: links.OptionFields{
			DeleteAt:       new(time.Now().Add(2 * time.Hour)),
			StartsAt:       new(time.Now().Add(-time.Hour)),
			MaxClicks:      new(int64(1)),
			ExpiredURL:     new("https://example.com/over"),
			ForwardQuery:   new(true),
			Confirm:        new(true),
			ForwardPath:    new(true),
			RedirectStatus: new(308),
			UTM:            &link.UTM{Source: "=news", Medium: "a&b", Campaign: `"año", 1`, Term: "007", Content: "c"},
			Rules: &[]link.Rule{
				{If: link.Conditions{Country: []string{"DE"}}, URL: "https://example.com/de?a=1&b=2"},
			},
			Split: &[]link.Variant{
				{URL: "https://example.com/a", Weight: 7},
				{URL: "https://example.com/b", Weight: 3},
			},
		},
	})
	servicetest.Check(s.t, err)
	_, _, err = s.DB.ClickLimits.Spend(ctx, &limited.Route)
	servicetest.Check(s.t, err)

	private := links.CreateRequest{Private: true, Fields: links.Fields{URL: new("https://example.com/private")}}
	_, err = s.Links.Create(ctx, ana, private)
	servicetest.Check(s.t, err)
	dbtest.Create(s.t, s.DB, dbtest.NewLink(link.Generated, "nobody1"))
	return ana
}

// storedLinks returns all links in the database, without the IDs that differ between installations.
func (s *site) storedLinks() []link.Link {
	s.t.Helper()
	var stored []link.Link
	err := s.DB.Links.Each(s.t.Context(), auth.AllOwners(), func(l *link.Link) error {
		l.ID = 0
		l.Owner = 0
		l.Domain = 0
		stored = append(stored, *l)
		return nil
	})
	servicetest.Check(s.t, err)
	return stored
}

// newSiteWithEveryLineType returns a site with ten links, two deleted codes, a block and a suspension.
func newSiteWithEveryLineType(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	ana := s.addLinksWithEveryField()

	// One of the deleted codes is on a domain that has been deleted too.
	s.addDomain("gone.example", domains.Fields{})
	for _, domain := range []string{"", "gone.example"} {
		_, err := s.createAlias(ana, domain, "Old", links.Fields{})
		servicetest.Check(t, err)
		s.deleteLink(domain, "old")
	}
	servicetest.Check(t, s.Domains.Delete(t.Context(), s.Admin, "gone.example"))

	s.AddLink(s.AddMember("bob"), "spam", links.Fields{URL: new("https://spam.example/")})
	s.blockSpamHost()
	s.suspendUser("bob")

	// This link's target is on a host that becomes one of the site's own domains afterwards.
	s.AddLink(ana, "early", links.Fields{URL: new("https://later.example/page")})
	s.addDomain("later.example", domains.Fields{})
	return s
}

func TestImportOfAnAdminsExportRestoresEverything(t *testing.T) {
	from := newSiteWithEveryLineType(t)
	file := from.exportAll()
	wantLinks := from.storedLinks()

	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		to := newSiteOn(t, db)
		dryRun := to.importWith(file, transfer.Options{DryRun: true})
		report := to.importFile(file)
		wantEqual(t, "counts", countsOf(report), counts{created: 10})
		wantEqual(t, "deleted codes", report.DeletedCodes, 2)
		wantEqual(t, "warnings", len(report.Warnings), 0)
		wantEqual(t, "added users", report.AddedUsers, []string{"bob", "ana"})
		wantEqual(t, "added domains", report.AddedDomains, []string{"brand.example", "later.example"})
		wantEqual(t, "counts of the dry run", countsOf(dryRun), countsOf(report))
		wantEqual(t, "stored links", to.storedLinks(), wantLinks)
		wantEqual(t, "the export", to.exportAll(), file)

		second := to.importFile(file)
		wantEqual(t, "counts of a second import", countsOf(second), counts{unchanged: 10})
		wantEqual(t, "warnings of a second import", len(second.Warnings), 0)

		// A deleted code stays reserved for its owner.
		_, err := to.createAlias(to.AddMember("eve"), "", "old", links.Fields{})
		wantEqual(t, "another user takes a deleted code", errs.KindOf(err), errs.KindConflict)
		ana, err := to.Users.Get(t.Context(), to.Admin, "ana")
		servicetest.Check(t, err)
		to.AddLink(auth.NewPrincipal(ana, auth.ScopeWrite), "old", links.Fields{})
	})
}

func TestCSVExportEscapesFormulasAndImportsUnchanged(t *testing.T) {
	from := newSite(t)
	from.addLinksWithEveryField()
	from.deleteLink("", "secret") // A CSV export has no password hashes.
	file := from.export(from.Admin, transfer.CSV)

	rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	servicetest.Check(t, err)
	for _, cell := range slices.Concat(rows...) {
		if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}

	to := newSite(t)
	wantEqual(t, "counts", countsOf(to.importFile(file)), counts{created: 7})
	liveLinks := slices.DeleteFunc(from.storedLinks(), func(l link.Link) bool { return l.Deleted })
	wantEqual(t, "stored links", to.storedLinks(), liveLinks)
}

func TestCSVExportLocksBlockedAndSuspendedLinks(t *testing.T) {
	from := newSite(t)
	from.AddLink(from.Admin, "spam", links.Fields{URL: new("https://spam.example/")})
	from.AddLink(from.AddMember("bob"), "bobs", links.Fields{})
	from.blockSpamHost()
	from.suspendUser("bob")
	file := from.export(from.Admin, transfer.CSV)

	to := newSite(t)
	wantContains(t, messages(to.importFile(file).Warnings), "blocked", "suspended")
	wantEqual(t, "the blocked link is locked", to.getLink("spam").Locked, true)
	wantEqual(t, "the suspended link is locked", to.getLink("bobs").Locked, true)

	report := from.importFile(file)
	wantEqual(t, "counts on the original site", countsOf(report), counts{unchanged: 2})
	wantEqual(t, "warnings on the original site", len(report.Warnings), 0)
}

func TestMembersExportHasOnlyTheirLinksAndNoPasswordHash(t *testing.T) {
	from := newSite(t)
	ana := from.addLinksWithEveryField()
	for _, format := range []transfer.Format{transfer.JSONLines, transfer.CSV} {
		file := from.export(ana, format)
		wantEqual(t, "the file has a hash", strings.Contains(file, "argon2"), false)

		to := newSite(t)
		report := to.importFile(file)
		wantEqual(t, "counts", countsOf(report), counts{created: 4})
		wantContains(t, messages(report.Warnings), "password")
		wantEqual(t, "status", to.Links.Status(to.getLink("secret")), link.StatusDisabled)
	}
}

func TestExportPagesThroughLinksWithTheSameCreationTime(t *testing.T) {
	const linkCount = 1001
	var file strings.Builder
	for i := range linkCount {
		fmt.Fprintf(&file, "https://example.com/%d\n", i)
	}
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		ana := s.AddMember("ana")
		s.importWith(file.String(), transfer.Options{Owner: "ana"})
		wantEqual(t, "links in the admin's export", len(s.exportedLinks()), linkCount)
		wantEqual(t, "the owner's export", s.export(ana, transfer.JSONLines), s.exportAll())
	})
}

func TestFailedExportSaysSoInTheFile(t *testing.T) {
	s := newSite(t)
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range []transfer.Format{transfer.JSONLines, transfer.CSV} {
		var file strings.Builder
		export, err := s.Transfer.Export(t.Context(), s.Admin, "", format)
		servicetest.Check(t, err)
		if err := export.Stream(canceled, &file); err == nil {
			t.Fatal("the export did not fail")
		}
		wantContains(t, messages(s.importFile(file.String()).Errors), "incomplete")
	}
}

func TestInvalidNativeLinesAreRejected(t *testing.T) {
	s := newSite(t)
	for _, properties := range []string{
		`"passwordHash": "$2a$10$bcrypt"`,
		`"expiredUrl": "javascript:alert(1)"`,
		`"rules": [{"if": {"country": ["DE"]}, "url": "https://go.example/loop"}]`,
		`"rules": [{"if": {"country": ["DE"], "city": ["Bonn"]}, "url": "https://example.com/"}]`,
		`"split": [{"url": "https://example.com/", "weight": 0}]`,
		`"kind": "alias", "code": "API/x"`,
		`"kind": "other"`,
		`"owner": "print", "ownerType": "group"`,
		`"ownerType": "team"`,
		`"createdBy": "two\nlines"`,
		`"type": "team"`,
		`"type": "team", "team": " print"`,
		`"type": "teamMember", "team": "print", "member": "ana", "role": "owner"`,
		`"type": "teamMember", "team": "print", "role": "viewer"`,
		`"type": "deactivatedUser"`,
		`"domain": "not a host"`,
		`"type": "domain", "domain": "x.example", "rootUrl": "ftp://example.com/"`,
	} {
		report := s.importFile(`{"atajo": 1, "url": "https://example.com/", ` + properties + `}`)
		wantEqual(t, properties, countsOf(report), counts{failed: 1})
	}
	_, err := s.tryImport(`{"atajo": 5, "url": "https://example.com/"}`, transfer.Options{})
	servicetest.WantError(t, err, errs.KindInvalid, "upgrade")
	wantEqual(t, "the export", s.exportAll(), "")
}
