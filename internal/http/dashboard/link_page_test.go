package dashboard

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestLinkPageDoesNotNameAURLThatNobodyGets(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{URL: new(target), OptionFields: links.OptionFields{
		Split: &[]link.Variant{{URL: otherTarget, Weight: 3}, {URL: thirdTarget, Weight: 1}},
		UTM:   &link.UTM{Source: "news"},
	}})
	page := s.browserOf(s.Admin).get("/-/links/sale")
	equal(t, "the destinations", page.texts(".destinations div"), []string{
		"75% of visitors " + otherTarget + "?utm_source=news",
		"25% of visitors " + thirdTarget + "?utm_source=news",
	})
	equal(t, "the page names the url", strings.Contains(page.body, target), false)
}

func TestLinkPageSaysHowManyClicksWereImported(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	b.upload("code,url,clicks\nold,"+target+",1500\n", nil)
	b.get("/-/links/old").expectText("1,500 clicks in all, including 1,500 imported, which are in no chart")
}

func TestLinkPageSaysWhyALinkDoesNotWork(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	future := time.Date(2099, 3, 1, 8, 0, 0, 0, time.UTC)
	past := time.Date(2020, 3, 1, 8, 0, 0, 0, time.UTC)
	for code, fields := range map[string]links.Fields{
		"active":    {},
		"disabled":  {Disabled: new(true)},
		"locked":    {Locked: new(true)},
		"expired":   {ExpiresAt: &past},
		"scheduled": {OptionFields: links.OptionFields{StartsAt: &future}},
		"used-up":   {OptionFields: links.OptionFields{MaxClicks: new(int64(1))}},
		"blocked":   {OptionFields: links.OptionFields{ExpiredURL: new(otherTarget)}, ExpiresAt: &future},
	} {
		s.AddLink(ana, code, links.Fields{})
		s.editLink(code, fields)
	}
	_, _, err := s.DB.ClickLimits.Spend(t.Context(), &s.link("used-up").Route)
	servicetest.Check(t, err)
	s.addBlock("other.example")

	member := s.browserOf(ana).withCookie(zoneCookie, "Europe/Madrid")
	equal(t, "the notice of an active link", member.get("/-/links/active").text("#link-state"), "")
	for code, parts := range map[string][]string{
		"disabled":  {"is disabled", "Enable it"},
		"locked":    {"An admin has locked this link", "Only an admin can change it"},
		"expired":   {"expired on 1 Mar 2020, 09:00 (Europe/Madrid)", "edit it"},
		"scheduled": {"starts to work on 1 Mar 2099, 09:00 (Europe/Madrid)", "edit it"},
		"used-up":   {"reached its click limit", "raise or remove the limit"},
		"blocked":   {"the host other.example is blocked", "ask an admin"},
	} {
		contains(t, code, member.get("/-/links/"+code).text("#link-state"), parts...)
	}
	member.get("/-/links/blocked").submit("Disable", nil).expectPath("/-/links/blocked")

	admin := s.browserOf(s.Admin)
	admin.get("/-/links/blocked").follow("remove the block").expectPath(blocksPath)
	admin.get("/-/links/locked").expectText("To unlock it, edit it")
	_, err = s.Users.Edit(t.Context(), s.Admin, "ana", accounts.UserFields{Suspended: new(true)})
	servicetest.Check(t, err)
	admin.get("/-/links/active").expectText("its owner, ana, is suspended")
}

func TestLinkPageKeepsThePlaceInTheList(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	b := s.browserOf(s.Admin)
	const list = "/-/?q=sale&sort=clicks"
	wayBack := func(page response) string { return page.dom.Find(".way-back").AttrOr("href", "") }

	page := b.get("/-/links/sale?back=" + url.QueryEscape(list))
	page = page.follow("7 days")
	page = page.submit("Show", nil)
	page = page.submit("Disable", nil).expectPath("/-/links/sale")
	page = page.submit("Enable", nil).expectPath("/-/links/sale")
	page = page.follow("Edit").submit("Save", inputs{"title": "Spring"}).expectPath("/-/links/sale")
	contains(t, "the way back", wayBack(page), "/-/?", "q=sale", "sort=clicks")

	equal(t, "the way back to another site", wayBack(b.get("/-/links/sale?back=//other.example/")), "/-/")

	after := page.submit("Delete…", nil).submit("Delete the link", nil).expectPath("/-/")
	equal(t, "the search after deleting", after.url.Query().Get("q"), "sale")
}
