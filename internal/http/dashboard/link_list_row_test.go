package dashboard

import (
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestRowShowsWhereVisitorsGo(t *testing.T) {
	s := newSite(t)
	long := "long.example/" + strings.Repeat("a", 300) + "/end"
	split := []link.Variant{{URL: otherTarget, Weight: 3}, {URL: thirdTarget, Weight: 1}}
	rules := []link.Rule{{If: link.Conditions{Language: []string{"de"}}, URL: otherTarget}}
	past := time.Now().Add(-time.Hour)

	for _, test := range []struct {
		code                    string
		options                 link.Options
		url                     string
		expiresAt               time.Time
		wantTargets, wantTraits string
	}{
		{code: "plain", url: target, wantTargets: "shop.example/sale"},
		{
			code: "split", url: target, options: link.Options{Split: split},
			wantTargets: "75% other.example/page 25% third.example/page", wantTraits: "split",
		},
		{
			code: "rules", url: target, options: link.Options{Rules: rules},
			wantTargets: "shop.example/sale", wantTraits: "1 more target by rule",
		},
		{
			code: "utm", url: target, options: link.Options{UTM: link.UTM{Source: "news"}},
			wantTargets: "shop.example/sale?utm_source=news", wantTraits: "UTM",
		},
		{
			code: "ended", url: target, options: link.Options{ExpiredURL: thirdTarget}, expiresAt: past,
			wantTargets: "third.example/page",
		},
		{code: "long", url: "https://" + long, wantTargets: long[:100] + "…" + long[len(long)-100:]},
	} {
		l := dbtest.NewLink(link.Alias, test.code)
		l.URL = test.url
		l.ExpiresAt = test.expiresAt
		l.SetOptions(test.options)
		dbtest.Create(t, s.DB, l)

		row := s.browserOf(s.Admin).open("/-/").row("/" + test.code)
		equal(t, test.code+": the targets", row.text(".leads-to p"), test.wantTargets)
		equal(t, test.code+": the traits", row.text(".trait"), test.wantTraits)
	}
}

func TestRowCountsOneClickInTheSingular(t *testing.T) {
	s := newSite(t)
	s.addClicks(s.AddLink(s.Admin, "one", links.Fields{}), click.Click{})
	s.addClicks(s.AddLink(s.Admin, "two", links.Fields{}), click.Click{}, click.Click{})
	equal(t, "the counts", s.browserOf(s.Admin).open("/-/").text(".count > :first-child"), "2 clicks 1 click")
}

func TestMemberIsOfferedNoChangeToALockedLink(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	s.AddLink(ana, "sale", links.Fields{})
	s.editLink("sale", links.Fields{Locked: new(true)})

	const actions = ".links .menu a, .links .menu button"
	page := s.browserOf(ana).open("/-/").expectText("An admin has locked this link")
	equal(t, "a member's actions", page.text(actions), "Save the QR code")
	page.browser.open("/-/links/sale/delete").expect(403)
	equal(t, "an admin's actions", s.browserOf(s.Admin).open("/-/").text(actions),
		"Edit Save the QR code Move… Delete…")
}

func TestEnablingSaysIfTheLinkStillDoesNotWork(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	tests := []struct {
		code, want string
		change     func(*link.Link)
	}{
		{"works", "/works.", func(*link.Link) {}},
		{"expired", "but it has expired", func(l *link.Link) { l.ExpiresAt = time.Now().Add(-time.Hour) }},
		{"blocked", "a blocked host", func(l *link.Link) { l.URL = otherTarget }},
		{"suspended", "its owner is suspended", func(l *link.Link) { l.Owner = ana.Account.ID }},
		{"scheduled", "does not work until 1 Jul 2099, 09:30", func(l *link.Link) {
			l.SetOptions(link.Options{StartsAt: time.Date(2099, 7, 1, 9, 30, 0, 0, time.UTC)})
		}},
	}
	for _, test := range tests {
		l := dbtest.NewLink(link.Alias, test.code)
		l.Disabled = true
		test.change(l)
		dbtest.Create(t, s.DB, l)
	}
	s.addBlock("other.example")
	_, err := s.Users.Edit(t.Context(), s.Admin, "ana", accounts.UserFields{Suspended: new(true)})
	servicetest.Check(t, err)

	for _, test := range tests {
		page := s.browserOf(s.Admin).open("/-/").row("/"+test.code).submit("Enable", nil)
		contains(t, "the message", page.text(".notice"), "Enabled", test.want)
	}
}

func TestRefreshFollowsRowsThatHaveLeftThePage(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		s.addSales(3)
		page := s.browserOf(s.Admin).open("/-/?status=active")
		s.editLink("sale-002", links.Fields{Disabled: new(true)})
		s.addClicks(s.link("sale-002"), click.Click{})
		s.deleteLinks("sale-001")

		liveURL := page.dom.Find("[data-live-url]").AttrOr("data-live-url", "")
		fresh := page.browser.open(liveURL).expect(200)
		rows := page.dom.Find(".links [data-live]")
		freshText := func(i int) string { return fresh.text("#" + rows.Eq(i).AttrOr("id", "")) }
		contains(t, "the disabled row", freshText(0), "Disabled", "Enable", "1 click")
		equal(t, "the deleted row", freshText(1), "This link has been deleted.")
		equal(t, "the unchanged row", freshText(2), textOf(rows.Eq(2)))

		equal(t, "what another member gets", s.browserOf(s.AddMember("ana")).open(liveURL).codes(), nil)
		page.browser.open("/-/?rows=x").expect(422)
	})
}
