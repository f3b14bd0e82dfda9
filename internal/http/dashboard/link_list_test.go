package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/click"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// codes returns the codes of the links that the page lists.
func (r response) codes() []string { return r.texts(".links .short bdi") }

func TestListPagesForwardAndBackAndKeepsItsPlace(t *testing.T) {
	s := newSite(t)
	for i := range 60 {
		s.AddLink(s.Admin, fmt.Sprintf("sale-%02d", i), links.Fields{URL: new(target)})
	}
	all := s.codes()
	s.AddLink(s.Admin, "other", links.Fields{URL: new(otherTarget)})

	first := s.browserOf(s.Admin).open("/-/").submit("Search", inputs{"q": "shop.example"})
	second := first.follow("Next")
	last := second.follow("Next")
	equal(t, "the three pages", slices.Concat(first.codes(), second.codes(), last.codes()), all)
	equal(t, "the pager of the first page", first.text(".pager a"), "Next")
	equal(t, "the pager of the last page", last.text(".pager a"), "First page Previous")
	equal(t, "two pages back", last.follow("Previous").follow("Previous").codes(), first.codes())

	code := second.codes()[3]
	page := second.row(code).submit("Disable", nil).expectText("Disabled")
	equal(t, "the page after disabling", page.codes(), second.codes())
	equal(t, "disabled", s.link(code).Disabled, true)

	confirmation := page.row(code).submit("Enable", nil).row(code).submit("Delete…", nil).expectText(code + "?")
	equal(t, "the page after cancelling", confirmation.follow("Cancel").codes(), second.codes())
	equal(t, "disabled after enabling", s.link(code).Disabled, false)
	equal(t, "the page after deleting", confirmation.submit("Delete the link", nil).codes(),
		slices.Concat(all[25:28], all[29:51]))
}

func TestListFiltersAndSorts(t *testing.T) {
	s := newSite(t)
	s.addOtherDomain()
	tags := &[]string{"two  words"}
	s.addClicks(s.AddLink(s.Admin, "a", links.Fields{Title: new("Spring sale"), Tags: tags}), click.Click{})
	s.AddLink(s.AddMember("ana"), "b", links.Fields{Tags: tags, Disabled: new(true)})
	onOtherDomain := links.CreateRequest{Alias: new("c"), Domain: otherDomain, Fields: links.Fields{URL: new(target)}}
	_, err := s.Links.Create(t.Context(), s.Admin, onOtherDomain)
	servicetest.Check(t, err)

	b := s.browserOf(s.Admin)
	home := b.open("/-/")
	for want, filter := range map[string]inputs{
		"c b a": nil,
		"a":     {"q": "SPRING"},
		"b a":   {"tag": "two  words"},
		"b":     {"status": "disabled"},
		"c":     {"domain": otherDomain},
		"a b":   {"tag": "two  words", "sort": "clicks"},
	} {
		page := home.submit("Search", filter)
		equal(t, "the links", page.codes(), strings.Fields(want))
		equal(t, "the links after searching again", page.submit("Search", nil).codes(), strings.Fields(want))
	}
	equal(t, "the links of a tag", home.follow("two words").codes(), []string{"b", "a"})
	anasLinks := b.open("/-/users").row("ana").follow("Show their links").submit("Search", nil)
	equal(t, "the links of a user", anasLinks.codes(), []string{"b"})
	b.open("/-/?q=nothing").expect(200).expectText("No link matches")
	b.open("/-/?after=nonsense").expect(422).expectText("is not from this list", "Shorten")
}

func TestQRCodeIsADownloadOnlyIfAskedFor(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "docs/setup", links.Fields{})
	b := s.browserOf(s.Admin)
	page := b.open("/-/links/docs%2Fsetup")
	shown := b.get(page.dom.Find(".qr img").AttrOr("src", "")).expect(200).header
	equal(t, "the image's type", shown.Get("Content-Type"), "image/svg+xml")
	equal(t, "the image's disposition", shown.Get("Content-Disposition"), "")
	saved := page.follow("PNG").expect(200).header
	equal(t, "the download's type", saved.Get("Content-Type"), "image/png")
	equal(t, "the download's disposition", saved.Get("Content-Disposition"), "attachment; filename=docs-setup.png")
}

func TestEmptyListSaysWhyAndFiltersCanBeCleared(t *testing.T) {
	s := newSite(t)
	s.AddMember("ana")
	s.AddLink(s.Admin, "sale", links.Fields{})
	b := s.browserOf(s.Admin)
	b.open("/-/?owner=ana").expectText("No links of ana to show")
	page := b.open("/-/?status=expired&sort=clicks").expectText("No link matches", "Try other filters")
	page = page.follow("Clear filters")
	equal(t, "the links without filters", page.codes(), []string{"sale"})
	equal(t, "the order", page.value("sort"), "clicks")
	first := b.open("/-/?before=nonsense").follow("Go to the first page")
	equal(t, "the links after a bad cursor", first.codes(), page.codes())
}

func TestListNamesAMisspeltParameterAndShowsNoLinks(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	page := s.browserOf(s.Admin).open("/-/?q=sale&staus=disabled&ownr=ana").expect(422)
	page.expectText(`"ownr"`,
		"q, tag, domain, status, opened, createdFrom, createdTo, externalId, anonymous, maker and owner", "Shorten")
	equal(t, "the links", page.codes(), nil)

	page = page.follow("Show the page without it").expect(200)
	equal(t, "the corrected address", page.url.String(), "/-/?q=sale")
	equal(t, "the links there", page.codes(), []string{"sale"})
}

func TestPersonalLinksAreMadeAndFoundInTheDashboard(t *testing.T) {
	s := newSite(t)
	s.addClicks(s.AddLink(s.Admin, "opened", links.Fields{Tags: &[]string{"x"}}), click.Click{})
	b := s.browserOf(s.Admin)
	b.open("/-/").submit("Shorten", inputs{
		"url": target, "alias": "mine", "tags": "x, y", "externalId": "c<1>", "deleteAt": "2999-01-01T12:00",
	})
	b.open("/-/links/mine").expectText("External ID c<1>").expectText("To be deleted on")

	for query, want := range map[string]string{
		"opened=true":            "opened",
		"opened=false":           "mine",
		"tag=x&tag=y":            "mine",
		"externalId=c%3C1%3E":    "mine",
		"createdFrom=2020-01-01": "mine opened",
		"createdTo=2020-01-01":   "",
	} {
		page := b.open("/-/?" + query)
		equal(t, query, strings.Join(page.codes(), " "), want)
		equal(t, query+" after searching again", strings.Join(page.submit("Search", nil).codes(), " "), want)
	}
}
