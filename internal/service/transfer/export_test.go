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
	"atajo/internal/service/accounts"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// populate makes links with every field, and returns the member who owns some.
func populate(s *site) auth.Principal {
	ctx, ana := s.t.Context(), s.member("ana")
	must(s.Domains.Create(ctx, s.admin, "brand.example", domains.Fields{RootURL: new("https://example.com/"), NotFoundURL: new("https://example.com/404")}))
	must(s.Domains.Edit(ctx, s.admin, "", domains.Fields{RootURL: new("https://example.com/home")}))
	s.add("code,url,clicks\nFAQ,https://example.com/print,12\n50%2525,https://example.com/half,0")
	s.alias(ana, "faq", "", links.Fields{Title: new(` =1+1, "so" `), Tags: &[]string{"a|b", "c, d", "-e"}, Disabled: new(true)})
	s.alias(s.admin, "-Locked", "", links.Fields{Title: new("'@home"), Tags: &[]string{"+x", "y, z"}, Locked: new(true)})
	s.alias(ana, "secret", "", links.Fields{OptionFields: links.OptionFields{Password: new("open sesame")}})
	limited := s.alias(ana, "Menú", "brand.example", links.Fields{ExpiresAt: new(time.Now().Add(time.Hour)), OptionFields: links.OptionFields{
		StartsAt: new(time.Now().Add(-time.Hour)), MaxClicks: new(int64(1)), ExpiredURL: new("https://example.com/over"), ForwardQuery: new(true),
		Rules: &[]link.Rule{{If: link.Conditions{Country: []string{"DE"}}, URL: "https://example.com/de?a=1&b=2"}},
		Split: &[]link.Variant{{URL: "https://example.com/a", Weight: 7}, {URL: "https://example.com/b", Weight: 3}},
	}})
	_, _, err := s.store.ClickLimits.Spend(ctx, &limited.Route)
	must(0, err)
	must(s.Links.Create(ctx, ana, links.CreateRequest{Private: true, Fields: links.Fields{URL: new("https://example.com/private")}}))
	dbtest.Create(s.t, s.store, dbtest.NewLink(link.Generated, "nobody1"))
	return ana
}

// allLinks returns the stored links without the IDs that differ between installations.
func allLinks(s *site) (links []link.Link) {
	must(0, s.store.Links.Each(s.t.Context(), auth.AllOwners(), func(l *link.Link) error {
		l.ID, l.Owner, l.Domain = 0, 0, 0
		links = append(links, *l)
		return nil
	}))
	return links
}

func TestAdminsExportImportsAgainWithEveryField(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx, from := t.Context(), newSite(t)
		ana := populate(from)
		must(from.Domains.Create(ctx, from.admin, "gone.example", domains.Fields{}))
		for _, domain := range []string{"", "gone.example"} {
			from.alias(ana, "Old", domain, links.Fields{})
			from.remove(domain, "old")
		}
		must(0, from.Domains.Delete(ctx, from.admin, "gone.example"))
		from.alias(from.member("bob"), "spam", "", links.Fields{URL: new("https://spam.example/")})
		must(from.Blocks.Add(ctx, from.admin, "spam.example"))
		must(from.Users.Edit(ctx, from.admin, "bob", accounts.UserFields{Suspended: new(true)}))
		from.alias(ana, "early", "", links.Fields{URL: new("https://later.example/page")})
		must(from.Domains.Create(ctx, from.admin, "later.example", domains.Fields{}))

		to, file := siteOn(t, db), from.dump()
		dry, report := to.addWith(file, transfer.Options{DryRun: true}), to.add(file)
		equal(t, "counts", []any{counts(report), report.DeletedCodes, len(report.Warnings)}, []any{[3]int{10, 0, 0}, 2, 0})
		equal(t, "added users", report.AddedUsers, []string{"bob", "ana"})
		equal(t, "added domains", report.AddedDomains, []string{"brand.example", "later.example"})
		equal(t, "the dry run", counts(dry), counts(report))
		equal(t, "the links", allLinks(to), allLinks(from))
		equal(t, "the export", to.dump(), file)
		again := to.add(file)
		equal(t, "a second run", []any{counts(again), len(again.Warnings)}, []any{[3]int{0, 10, 0}, 0})

		_, err := to.Links.Create(ctx, to.member("eve"), links.CreateRequest{Alias: new("old"), Fields: links.Fields{URL: new("https://example.com/")}})
		equal(t, "another user takes a deleted code", errs.KindOf(err), errs.KindConflict)
		to.alias(auth.NewPrincipal(must(to.Users.Get(ctx, to.admin, "ana")), auth.ScopeWrite), "old", "", links.Fields{})
	})
}

func TestCSVKeepsFormulasAsTextAndImportsAgainUnchanged(t *testing.T) {
	from, to := newSite(t), newSite(t)
	populate(from)
	from.remove("", "secret")
	file := from.export(from.admin, transfer.CSV)
	for _, cell := range slices.Concat(must(csv.NewReader(strings.NewReader(file)).ReadAll())...) {
		if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
	equal(t, "counts", counts(to.add(file)), [3]int{7, 0, 0})
	equal(t, "the links", allLinks(to), slices.DeleteFunc(allLinks(from), func(l link.Link) bool { return l.Deleted }))
}

func TestExportWithoutBlocksAndSuspensionsRevivesNoLink(t *testing.T) {
	ctx, from, to := t.Context(), newSite(t), newSite(t)
	from.alias(from.admin, "spam", "", links.Fields{URL: new("https://spam.example/")})
	from.alias(from.member("bob"), "bobs", "", links.Fields{})
	must(from.Blocks.Add(ctx, from.admin, "spam.example"))
	must(from.Users.Edit(ctx, from.admin, "bob", accounts.UserFields{Suspended: new(true)}))

	file := from.export(from.admin, transfer.CSV)
	says(t, fmt.Sprint(to.add(file).Warnings), "blocked", "suspended")
	equal(t, "locked", []bool{to.link("spam").Locked, to.link("bobs").Locked}, []bool{true, true})
	back := from.add(file)
	equal(t, "where it came from", []any{counts(back), len(back.Warnings)}, []any{[3]int{0, 2, 0}, 0})
}

func TestMembersExportHasOnlyTheirLinksAndNoHash(t *testing.T) {
	from := newSite(t)
	ana := populate(from)
	for _, format := range []transfer.Format{transfer.JSONLines, transfer.CSV} {
		to, file := newSite(t), from.export(ana, format)
		equal(t, "holds a hash", strings.Contains(file, "argon2"), false)
		report := to.add(file)
		equal(t, "counts", counts(report), [3]int{4, 0, 0})
		says(t, fmt.Sprint(report.Warnings), "password")
		equal(t, "the status", to.Links.Status(to.link("secret")), link.StatusDisabled)
	}
}

func TestExportPagesThroughLinksOfOneInstant(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const links = 1001
		s, file := siteOn(t, db), ""
		ana := s.member("ana")
		for i := range links {
			file += fmt.Sprintf("https://example.com/%d\n", i)
		}
		s.addWith(file, transfer.Options{Owner: "ana"})
		equal(t, "links for the admin", len(s.lines()), links)
		equal(t, "the owner's export", s.export(ana, transfer.JSONLines), s.dump())
	})
}

func TestExportThatFailsSaysSoInTheFile(t *testing.T) {
	s := newSite(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range []transfer.Format{transfer.JSONLines, transfer.CSV} {
		var file strings.Builder
		if s.Transfer.Export(ended, s.admin, &file, format) == nil {
			t.Fatal("the export did not fail")
		}
		says(t, fmt.Sprint(s.add(file.String()).Errors), "incomplete")
	}
}

func TestOwnLinesPassEveryCheck(t *testing.T) {
	s := newSite(t)
	for _, members := range []string{
		`"passwordHash": "$2a$10$bcrypt"`,
		`"expiredUrl": "javascript:alert(1)"`,
		`"rules": [{"if": {"country": ["DE"]}, "url": "https://go.example/loop"}]`,
		`"rules": [{"if": {"country": ["DE"], "city": ["Bonn"]}, "url": "https://example.com/"}]`,
		`"split": [{"url": "https://example.com/", "weight": 0}]`,
		`"kind": "alias", "code": "API/x"`,
		`"kind": "other"`,
		`"domain": "not a host"`,
		`"type": "domain", "domain": "x.example", "rootUrl": "ftp://example.com/"`,
	} {
		equal(t, members, counts(s.add(`{"atajo": 1, "url": "https://example.com/", `+members+`}`)), [3]int{0, 0, 1})
	}
	_, err := s.try(`{"atajo": 2, "url": "https://example.com/"}`, transfer.Options{})
	says(t, fmt.Sprint(err), "upgrade")
	equal(t, "the export", s.dump(), "")
}
