package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/click"
	"atajo/internal/service/links"
)

const clickRows = ".click-rows > li"

func TestLinkPageShowsItsFirstLastAndLatestClicks(t *testing.T) {
	s, b := newFilterSite(t)
	page := b.get("/-/links/sale").expectText("First click by a person")
	equal(t, "the latest clicks", len(page.texts(clickRows)), 7)
	contains(t, "the latest clicks", page.text(clickRows),
		"Bonn, Germany German Firefox, Linux desktop Referrer: news.example source poster medium print", "Bot curl")
	equal(t, "the latest clicks from France", len(page.follow("France").texts(clickRows)), 2)
	equal(t, "the latest clicks of 2020", b.get("/-/links/sale?to=2020-01-01").texts(clickRows), nil)

	equal(t, "the targets", page.texts(".sent-to"), nil)
	s.editLink("sale", links.Fields{URL: new(otherTarget)})
	contains(t, "the former target", b.get("/-/links/sale").text(".sent-to"), "example.com/sale")

	s.addClicks(s.AddLink(s.Admin, "crawled", links.Fields{}), click.Click{Bot: "curl"})
	equal(t, "a first click without people", strings.Contains(b.get("/-/links/crawled").body, "First click"), false)
}

func TestListOfClicksKeepsItsFiltersAcrossPagesAndInDownloads(t *testing.T) {
	s, b := newFilterSite(t)
	const spanish = clicksPerPage + 3
	var added []click.Click
	var want []string
	for i := range spanish {
		referrer := fmt.Sprintf("site%d.example", i)
		added = append(added, click.Click{Micros: int32(i), Country: "ES", Referrer: referrer})
		want = append(want, referrer)
	}
	slices.Reverse(want)
	s.addClicks(s.link("sale"), added...)

	for _, path := range []string{"/-/links/sale", "/-/overview"} {
		first := b.get(path).follow("Spain").follow("All clicks").expectPath(path + "/clicks")
		second := first.follow("Next")
		const referrers = ".source bdi"
		equal(t, "the clicks of "+path, append(first.texts(referrers), second.texts(referrers)...), want)
		equal(t, "the pager of the last page", second.texts(".pager a"), []string{"First page"})
		equal(t, "the clicks after a change of range", second.follow("7 days").texts(referrers), want[:clicksPerPage])
		b.get(path + "/clicks?after=nonsense").expect(422).follow("First page").expect(200)

		equal(t, "the lines of the CSV", strings.Count(second.follow("CSV").body, "\n"), 1+spanish)
		equal(t, "the JSON lines", strings.Count(second.follow("JSON Lines").body, "\n"), spanish)
		parquet := second.follow("Parquet")
		equal(t, "the end of the Parquet file", strings.HasSuffix(parquet.body, "PAR1"), true)
		contains(t, "the Parquet file", parquet.header.Get("Content-Disposition"), "attachment", ".parquet")

		past := first.submit("Show", inputs{"from": "2020-01-01", "to": "2020-01-10"}).expectText("No clicks")
		equal(t, "the JSON lines of 2020", past.follow("JSON Lines").expect(200).body, "")
		b.get(path + "/clicks?format=xml").expect(422).expectText(`"xml" is not a format`)
	}
}

func TestValuesThatVisitorsChooseStayText(t *testing.T) {
	s := newSite(t)
	const (
		markup  = `<a href="https://x.example">x</a>`
		address = "https://x.example/"
		hebrew  = "מבצע אביב"
	)
	utm := click.UTM{Source: markup, Medium: address, Campaign: hebrew}
	s.addClicks(s.AddLink(s.Admin, "sale", links.Fields{}), click.Click{Referrer: "x.example", UTM: utm})

	page := s.browserOf(s.Admin).get("/-/overview").follow(markup).follow(address).follow(hebrew).follow("x.example")
	for _, page := range []response{page, page.follow("All clicks"), page.follow("All clicks").follow("/sale")} {
		equal(t, "the chips", page.texts(chips), []string{"x.example", markup, address, hebrew})
		contains(t, "the isolated values", page.text(".bars bdi, .click-rows bdi"), markup, address, hebrew)
		equal(t, "links to the visitor's host", page.texts(`a[href*="//x.example"]`), nil)
	}
}

func TestClicksAreErasedAfterAConfirmationByWhoMayEditTheLink(t *testing.T) {
	s, _ := newFilterSite(t)
	ana := s.AddMember("ana")
	b := s.browserOf(ana)
	s.addClicks(s.AddLink(ana, "open", links.Fields{}), mixedClicks()...)
	s.addClicks(s.AddLink(ana, "locked", links.Fields{}), click.Click{})
	s.editLink("locked", links.Fields{Locked: new(true)})
	equal(t, "the controls of a locked link", b.get("/-/links/locked").text(".summary .actions a"), "History")
	b.post("/-/links/locked/erase", validForm(b.csrfToken())).expect(403)

	question := b.get("/-/links/open?country=DE").follow("Erase clicks…").expectText("total of 7", "cannot be undone")
	equal(t, "the clicks after Cancel", question.follow("Cancel").text("#clicks"), "3")

	erased := question.submit("Erase the clicks", nil).follow("Clear all").expectText("0 clicks in all")
	equal(t, "the clicks", erased.text("#clicks"), "0")
	equal(t, "the single clicks", erased.follow("All clicks").expect(200).texts(clickRows), nil)
	equal(t, "the owner's other clicks", b.get("/-/overview").text("#clicks"), "1")
}
